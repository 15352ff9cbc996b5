import { useQuery } from "@tanstack/react-query";
import { KeyRound, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "@/api";
import { queries, refresh } from "@/api/queries";
import { Button, IconButton } from "@/ui/Button";
import { FormDialog } from "@/ui/Dialog";
import { TextField } from "@/ui/inputs";
import { Section } from "@/ui/Page";
import { Badge } from "@/ui/Status";
import { Awaiting, Empty } from "@/ui/states";
import { Time } from "@/ui/Time";

function SecretDialog({ name, taken, onClose }: { name?: string; taken: string[]; onClose: () => void }) {
  const save = async (value: (field: string) => string) => {
    if (!name && taken.includes(value("name")))
      throw new Error("A secret with this name exists. Replace its value from the list.");
    // One line copied from a terminal brings its line end along; a key file keeps all of its own.
    await api.setSecret(value("name"), value("value").replace(/^(.*)\r?\n$/, "$1"));
    await refresh(queries.secrets);
  };
  return (
    <FormDialog
      title={name ? `Replace ${name}` : "New secret"}
      description="The value is stored encrypted and never shown again."
      action="Save secret"
      onClose={onClose}
      onSubmit={save}
    >
      <TextField
        label="Name"
        name="name"
        defaultValue={name}
        readOnly={Boolean(name)}
        required
        pattern="[a-z_][a-z0-9_]*"
        autoComplete="off"
        placeholder="api_token"
        className="font-mono text-xs"
        hint="Lower-case letters, digits and underscores."
      />
      {/* A password input would drop the line breaks of a key file. */}
      <label className="block space-y-1">
        <span className="block font-medium text-xs">Value</span>
        <textarea
          name="value"
          required
          rows={2}
          spellCheck={false}
          autoComplete="off"
          className="control block py-1.5 font-mono text-xs [-webkit-text-security:disc]"
        />
      </label>
    </FormDialog>
  );
}

export function Secrets() {
  const secrets = useQuery(queries.secrets);
  const [editing, setEditing] = useState<{ name?: string }>();
  const [doomed, setDoomed] = useState<string>();
  return (
    <Section
      title="Secrets"
      description="Keys and passwords for your pipelines. They are masked wherever a run is shown."
      actions={
        <Button icon={Plus} onClick={() => setEditing({})}>
          New secret
        </Button>
      }
    >
      <div className="card overflow-hidden">
        {!secrets.data ? (
          <Awaiting queries={[secrets]} />
        ) : secrets.data.length ? (
          <table className="listing">
            <thead>
              <tr>
                <th>Name</th>
                <th>Use it as</th>
                <th className="w-48">Updated</th>
                <th className="w-24">
                  <span className="sr-only">Actions</span>
                </th>
              </tr>
            </thead>
            <tbody>
              {secrets.data.map(({ name, source, updated_at }) => (
                <tr key={name}>
                  <td className="font-medium">{name}</td>
                  <td className="font-mono text-muted text-xs">{`{{secret.${name}}}`}</td>
                  <td className="text-muted text-xs">
                    {source === "environment" ? (
                      <Badge>From the environment</Badge>
                    ) : (
                      updated_at && <Time at={updated_at} />
                    )}
                  </td>
                  <td>
                    {source === "stored" && (
                      <div className="flex">
                        <IconButton icon={Pencil} label={`Replace ${name}`} onClick={() => setEditing({ name })} />
                        <IconButton icon={Trash2} label={`Delete ${name}`} onClick={() => setDoomed(name)} />
                      </div>
                    )}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        ) : (
          <Empty compact icon={KeyRound} title="No secrets yet">
            Create one, then write {"{{secret.name}}"} in any field.
          </Empty>
        )}
      </div>
      {editing && (
        <SecretDialog
          name={editing.name}
          taken={secrets.data?.map(({ name }) => name) ?? []}
          onClose={() => setEditing(undefined)}
        />
      )}
      {doomed && (
        <FormDialog
          danger
          title={`Delete ${doomed}?`}
          description="Nodes that use this secret will fail until it exists again."
          action="Delete"
          onClose={() => setDoomed(undefined)}
          onSubmit={() => api.deleteSecret(doomed).then(() => refresh(queries.secrets))}
        />
      )}
    </Section>
  );
}
