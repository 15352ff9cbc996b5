import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import { isObject } from "@/api/json";
import type { Field } from "@/api/types";
import { Button, IconButton } from "@/ui/Button";
import { Form } from "./Form";
import { type ControlProps, ValueText } from "./FormField";
import { newItem } from "./values";

/** A list of plain values, or of objects that each have a form. */
export function ListControl({ field, path, value, onChange, makesPins = false }: ControlProps) {
  const items: unknown[] = Array.isArray(value) ? value : [];
  const commit = (next: unknown[], gesture?: string) => onChange(next.length ? next : undefined, gesture);
  // Edges hang on a pin's id, so it is shown and not edited.
  const itemFields = (field.fields ?? []).filter(({ name }) => !makesPins || name !== "id");
  const swap = (a: number, b: number) => commit(items.with(a, items[b]).with(b, items[a]));

  const row = (item: unknown, index: number) => {
    const name = `${field.label} ${index + 1}`;
    const at = `${path}[${index}]`;
    const set = (next: unknown, gesture?: string) => commit(items.with(index, next ?? ""), gesture);
    const buttons = (
      <div className="flex">
        <IconButton
          small
          icon={ArrowUp}
          label={`Move ${name} up`}
          disabled={index === 0}
          onClick={() => swap(index, index - 1)}
        />
        <IconButton
          small
          icon={ArrowDown}
          label={`Move ${name} down`}
          disabled={index === items.length - 1}
          onClick={() => swap(index, index + 1)}
        />
        <IconButton small icon={X} label={`Remove ${name}`} onClick={() => commit(items.toSpliced(index, 1))} />
      </div>
    );
    if (!field.fields?.length) {
      const itemField = { name, label: name, type: (field.item ?? "string") as Field["type"], literal: field.literal };
      return (
        <div key={at} className="flex items-center gap-1">
          <ValueText field={itemField} path={at} value={item === "" ? undefined : item} onChange={set} />
          {buttons}
        </div>
      );
    }
    return (
      <fieldset key={at} aria-label={name} className="min-w-0 rounded-md border">
        <div className="flex items-center justify-between rounded-t-md border-b bg-canvas pr-0.5 pl-2.5">
          <span className="font-medium text-muted text-xs">
            {makesPins && isObject(item) ? String(item.id) : index + 1}
          </span>
          {buttons}
        </div>
        <div className="p-2.5">
          <Form fields={itemFields} values={isObject(item) ? item : {}} prefix={`${at}.`} onChange={set} />
        </div>
      </fieldset>
    );
  };

  return (
    <div className="space-y-1.5">
      {items.map(row)}
      <Button
        small
        icon={Plus}
        aria-label={`Add to ${field.label}`}
        onClick={() => commit([...items, newItem(field, items, makesPins)])}
      >
        Add
      </Button>
    </div>
  );
}
