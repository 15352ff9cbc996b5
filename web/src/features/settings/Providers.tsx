import { useMutation, useQuery } from "@tanstack/react-query";
import { Pencil, PlugZap, Plus, Sparkles, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "@/api";
import { queries, refresh } from "@/api/queries";
import type { Provider, ProviderForm, ProviderType } from "@/api/types";
import { Button, IconButton } from "@/ui/Button";
import { FormDialog } from "@/ui/Dialog";
import { plural } from "@/ui/format";
import { Select, Switch, TextField } from "@/ui/inputs";
import { Section } from "@/ui/Page";
import { Badge } from "@/ui/Status";
import { Awaiting, Empty, Notice } from "@/ui/states";
import { toast } from "@/ui/toast";

/** The models that the provider offers, if it answers. */
async function test(name: string, form?: ProviderForm) {
  const { ok, error, models } = await api.testProvider(name, form);
  if (!ok) throw new Error(error);
  return models;
}

const verdict = (models: string[]) => `It works, and offers ${plural(models.length, "model")}.`;

interface DialogProps {
  provider?: Provider;
  types: ProviderType[];
  taken: string[];
  onClose: () => void;
}

function ProviderDialog({ provider, types, taken, onClose }: DialogProps) {
  const [name, setName] = useState(provider?.name ?? "");
  const [form, setForm] = useState({
    type: provider?.type ?? types[0]?.type,
    base_url: provider?.base_url,
    model: provider?.model,
    default: provider?.default ?? !taken.length,
  } as ProviderForm);
  const set = (changes: Partial<ProviderForm>) => setForm({ ...form, ...changes });
  const type = types.find((each) => each.type === form.type);
  const trial = useMutation({ mutationFn: () => test(name || "new", form) });
  const save = async () => {
    if (!provider && taken.includes(name)) throw new Error("A provider with this name exists. Edit it from the list.");
    await api.setProvider(name, form);
    await refresh(queries.providers);
  };
  return (
    <FormDialog
      title={provider ? `Edit ${name}` : "New provider"}
      action="Save provider"
      onClose={onClose}
      onSubmit={save}
    >
      <TextField
        label="Name"
        required
        readOnly={Boolean(provider)}
        autoComplete="off"
        hint="Nodes choose the provider by this name."
        value={name}
        onChange={({ target }) => setName(target.value)}
      />
      <div className="space-y-1">
        <p className="font-medium text-xs">Type</p>
        <Select
          label="Type"
          value={form.type}
          options={types.map((each) => ({ value: each.type, label: each.label }))}
          onChange={(value) => set({ type: value as ProviderForm["type"], base_url: undefined })}
        />
      </div>
      <TextField
        label="Address"
        type="url"
        required={!type?.base_url}
        placeholder={type?.base_url}
        value={form.base_url ?? ""}
        onChange={({ target }) => set({ base_url: target.value.trim() })}
      />
      <TextField
        label="API key"
        type="password"
        autoComplete="new-password"
        required={type?.needs_key && !provider?.has_key}
        placeholder={provider?.has_key ? "Stored. Leave this empty to keep it." : undefined}
        onChange={({ target }) => set({ api_key: target.value.trim() || undefined })}
      />
      <TextField
        label="Default model"
        list="provider-models"
        autoComplete="off"
        value={form.model ?? ""}
        onChange={({ target }) => set({ model: target.value })}
      />
      <datalist id="provider-models">
        {trial.data?.map((model) => (
          <option key={model} value={model} />
        ))}
      </datalist>
      <div className="flex items-center gap-2">
        <Switch label="Default provider" checked={Boolean(form.default)} onChange={(on) => set({ default: on })} />
        <span className="mr-auto font-medium text-xs">Default provider</span>
        <Button small icon={PlugZap} busy={trial.isPending} onClick={() => trial.mutate()}>
          Test connection
        </Button>
      </div>
      {trial.data && <Notice tone="info">{verdict(trial.data)}</Notice>}
      {trial.error && <Notice tone="danger">{trial.error.message}</Notice>}
    </FormDialog>
  );
}

export function Providers() {
  const providers = useQuery(queries.providers);
  const [editing, setEditing] = useState<{ provider?: Provider }>();
  const [doomed, setDoomed] = useState<string>();
  if (!providers.data) return <Awaiting queries={[providers]} />;
  const { items, types } = providers.data;
  return (
    <Section
      title="Model providers"
      description="Where prompts and agents send their requests. Keys are stored encrypted and never shown again."
      actions={
        <Button icon={Plus} onClick={() => setEditing({})}>
          New provider
        </Button>
      }
    >
      <div className="card overflow-hidden">
        {items.length ? (
          <table className="listing">
            <thead>
              <tr>
                <th>Name</th>
                <th>Address</th>
                <th>Default model</th>
                <th className="w-32">
                  <span className="sr-only">Actions</span>
                </th>
              </tr>
            </thead>
            <tbody>
              {items.map((provider) => (
                <tr key={provider.name}>
                  <td className="space-x-2">
                    <span className="font-medium">{provider.name}</span>
                    <Badge>{types.find(({ type }) => type === provider.type)?.label ?? provider.type}</Badge>
                    {provider.default && <Badge tone="good">Default</Badge>}
                  </td>
                  <td className="font-mono text-muted text-xs">{provider.base_url}</td>
                  <td className="font-mono text-muted text-xs">{provider.model}</td>
                  <td>
                    <div className="flex">
                      <IconButton
                        icon={PlugZap}
                        label={`Test ${provider.name}`}
                        onClick={async () => toast(verdict(await test(provider.name)))}
                      />
                      {provider.source !== "environment" && (
                        <>
                          <IconButton
                            icon={Pencil}
                            label={`Edit ${provider.name}`}
                            onClick={() => setEditing({ provider })}
                          />
                          <IconButton
                            icon={Trash2}
                            label={`Delete ${provider.name}`}
                            onClick={() => setDoomed(provider.name)}
                          />
                        </>
                      )}
                    </div>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        ) : (
          <Empty icon={Sparkles} title="No providers yet">
            Add a hosted one with its key, or a model server on your own machine.
          </Empty>
        )}
      </div>
      {editing && (
        <ProviderDialog
          {...editing}
          types={types}
          taken={items.map(({ name }) => name)}
          onClose={() => setEditing(undefined)}
        />
      )}
      {doomed && (
        <FormDialog
          danger
          title={`Delete ${doomed}?`}
          description="Nodes that name this provider will fail until it exists again."
          action="Delete"
          onClose={() => setDoomed(undefined)}
          onSubmit={() => api.deleteProvider(doomed).then(() => refresh(queries.providers))}
        />
      )}
    </Section>
  );
}
