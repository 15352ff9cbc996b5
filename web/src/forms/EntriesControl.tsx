import { Plus, X } from "lucide-react";
import { useState } from "react";
import { equal, isObject, typeOf } from "@/api/json";
import { hasTemplate } from "@/graph/references";
import { Button, IconButton } from "@/ui/Button";
import type { ControlProps } from "./FormField";
import { Messages } from "./feedback";
import { TextControl } from "./TextControl";
import { type Codec, jsonCodec, textCodec } from "./values";

interface Row {
  id: number;
  name: string;
  /** The last name that was usable. The entry keeps it while `name` is empty or taken, so no value is lost. */
  stored?: string;
  value: unknown;
}

const rowsOf = (value: unknown): Row[] =>
  Object.entries(isObject(value) ? value : {}).map(([name, item], id) => ({ id, name, stored: name, value: item }));

function objectOf(rows: Row[]) {
  const entries = rows.filter((row) => row.stored).map((row) => [row.stored, row.value]);
  return entries.length ? Object.fromEntries(entries) : undefined;
}

const orEmpty = (codec: Codec): Codec => ({
  show: (value) => (value === "" ? "" : codec.show(value)),
  read: (text) => (text ? codec.read(text) : ""),
});

/** Names and their values, a row each. */
export function EntriesControl({ field, path, value, onChange }: ControlProps) {
  const [typed, setTyped] = useState(() => rowsOf(value));
  const [added, setAdded] = useState<number>();
  const rows = equal(objectOf(typed) ?? {}, value ?? {}) ? typed : rowsOf(value);
  const anyValue = field.type === "object";
  const codec = orEmpty(anyValue ? jsonCodec() : textCodec);

  const commit = (next: Row[], gesture?: string) => {
    setTyped(next);
    onChange(objectOf(next), gesture);
  };
  const update = (row: Row, changes: Partial<Row>) =>
    commit(
      rows.map((each) => (each === row ? { ...row, ...changes } : each)),
      `${path}.${row.id}`,
    );
  const rename = (row: Row, name: string) => {
    const usable = name && !rows.some((other) => other !== row && other.stored === name);
    update(row, { name, stored: usable ? name : row.stored });
  };
  const add = () => {
    const id = Math.max(-1, ...rows.map((row) => row.id)) + 1;
    setAdded(id);
    setTyped([...rows, { id, name: "", value: "" }]);
  };

  return (
    <div className="space-y-1.5">
      {rows.map((row, index) => (
        <div key={row.id} className="space-y-1">
          <div className="flex items-start gap-1.5">
            <input
              aria-label={`${field.label} name ${index + 1}`}
              placeholder="Name"
              // biome-ignore lint/a11y/noAutofocus: the user has just asked for this row.
              autoFocus={row.id === added}
              value={row.name}
              onChange={(event) => rename(row, event.target.value)}
              className="control w-1/3 shrink-0 font-mono text-xs"
            />
            <div className="relative min-w-0 flex-1">
              <TextControl
                label={`${field.label} value ${index + 1}`}
                placeholder="Value"
                syntax={field.literal ? "literal" : "template"}
                codec={codec}
                value={row.value}
                onChange={(next) => update(row, { value: next })}
              />
              {anyValue && row.value !== "" && !hasTemplate(row.value) && (
                <span className="pointer-events-none absolute -top-1.5 right-2 bg-surface px-1 text-[10px] text-muted leading-3">
                  {typeOf(row.value)}
                </span>
              )}
            </div>
            <IconButton
              icon={X}
              label={`Remove ${row.name || "row"}`}
              onClick={() => commit(rows.filter((each) => each !== row))}
            />
          </div>
          {row.name !== (row.stored ?? "") && (
            <Messages
              problems={[
                { severity: "warning", message: row.name ? "Another row has this name." : "This row needs a name." },
              ]}
            />
          )}
        </div>
      ))}
      <Button small icon={Plus} aria-label={`Add to ${field.label}`} onClick={add}>
        Add
      </Button>
    </div>
  );
}
