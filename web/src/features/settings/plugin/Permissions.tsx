import { useMutation } from "@tanstack/react-query";
import type { PermissionChange, Plugin } from "@/api/types";
import { Select } from "@/ui/inputs";
import { Section } from "@/ui/Page";
import { Badge } from "@/ui/Status";
import { Notice } from "@/ui/states";

const TRUST = [
  { value: "trusted", label: "Trusted" },
  { value: "signed", label: "Signed" },
  { value: "untrusted", label: "Untrusted" },
];

const RULES = [
  { value: "default", label: "Default" },
  { value: "grant", label: "Grant" },
  { value: "deny", label: "Deny" },
];

interface Props {
  permissions: Plugin["permissions"];
  onChange: (change: PermissionChange) => Promise<unknown>;
}

export function Permissions({ permissions, onChange }: Props) {
  const { trust, enforced, known, declared, granted, denied, effective } = permissions;
  const { mutate, error, isPending } = useMutation({ mutationFn: onChange });
  const relevant = new Set([...declared, ...granted, ...denied, ...effective]);
  const row = (capability: string) => (
    <li key={capability} className="flex items-center gap-2 border-t px-4 py-1.5">
      <code className="mr-auto text-xs">{capability}</code>
      {effective.includes(capability) ? (
        <Badge tone="good">Allowed</Badge>
      ) : (
        declared.includes(capability) && <Badge tone="warn">Withheld</Badge>
      )}
      <Select
        small
        className="w-24"
        label={capability}
        options={RULES}
        value={denied.includes(capability) ? "deny" : granted.includes(capability) ? "grant" : "default"}
        onChange={(rule) => mutate({ set: { [capability]: rule } })}
      />
    </li>
  );
  const trustSelect = (
    <Select
      label="Trust"
      className="w-32"
      value={trust}
      options={TRUST}
      onChange={(level) => mutate({ trust: level as typeof trust })}
    />
  );
  return (
    <Section
      title="Permissions"
      description={isPending ? "Applying…" : "What this plugin may do."}
      actions={trustSelect}
    >
      {!enforced && (
        <Notice tone="warn">
          Emerald does not confine this plugin, so these permissions do not limit what it can do.
        </Notice>
      )}
      {error && <Notice tone="danger">{error.message}</Notice>}
      <div className="card">
        <ul className="*:first:border-t-0">{[...relevant].sort().map(row)}</ul>
        <details className={relevant.size ? "border-t" : undefined}>
          <summary className="px-4 py-2 text-muted text-xs">Capabilities that it does not ask for</summary>
          <ul>{known.filter((capability) => !relevant.has(capability)).map(row)}</ul>
        </details>
      </div>
    </Section>
  );
}
