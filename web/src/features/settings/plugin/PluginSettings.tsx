import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "@/api";
import { equal, isObject, type JsonObject, own, patched } from "@/api/json";
import { Form } from "@/forms/Form";
import { Button } from "@/ui/Button";
import { TextField } from "@/ui/inputs";
import { Section } from "@/ui/Page";
import { Awaiting } from "@/ui/states";
import { toast } from "@/ui/toast";

export function PluginSettings({ id }: { id: string }) {
  // A panel may change the settings too, so they are read again now and then.
  const query = useQuery({
    queryKey: ["plugin", id, "settings"],
    queryFn: () => api.pluginSettings(id),
    refetchInterval: 5000,
    gcTime: 0,
  });
  const [changes, setChanges] = useState<JsonObject>({});
  if (!query.data) return <Awaiting queries={[query]} />;
  const { fields, secrets_set } = query.data;
  if (!fields.length) return null;

  const plain = fields.filter((field) => !field.secret);
  const values = patched(isObject(query.data.values) ? query.data.values : {}, changes);
  const edit = (next: JsonObject) => {
    const changed = plain.filter(({ name }) => !equal(own(next, name), own(values, name)));
    setChanges({ ...changes, ...Object.fromEntries(changed.map(({ name }) => [name, own(next, name)])) });
  };
  const save = async () => {
    await api.setPluginSettings(
      id,
      Object.fromEntries(Object.entries(changes).map(([name, value]) => [name, value ?? null])),
    );
    await query.refetch();
    setChanges({});
    toast("Settings saved");
  };
  const secret = ({ name, label, description }: (typeof fields)[number]) => {
    const cleared = own(changes, name) === null;
    const stored = secrets_set.includes(name) && !cleared;
    return (
      <div key={name} className="space-y-1">
        <TextField
          label={label}
          hint={description}
          type="password"
          autoComplete="new-password"
          placeholder={stored ? "Stored. Type to replace it." : "Not set"}
          value={String(own(changes, name) ?? "")}
          onChange={({ target }) => {
            const { [name]: _typed, ...others } = changes;
            setChanges(target.value ? { ...others, [name]: target.value } : others);
          }}
        />
        {stored && (
          <Button small onClick={() => setChanges({ ...changes, [name]: null })}>
            Clear {label}
          </Button>
        )}
      </div>
    );
  };
  return (
    <Section title="Settings" description="An empty field goes back to its default.">
      <div className="card space-y-3.5 p-4">
        <Form fields={plain.map((field) => ({ ...field, literal: true }))} values={values} onChange={edit} />
        {fields.filter((field) => field.secret).map(secret)}
        <Button variant="primary" disabled={!Object.keys(changes).length} onClick={save}>
          Save settings
        </Button>
      </div>
    </Section>
  );
}
