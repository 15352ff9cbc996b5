import { isNumber, isObject, type JsonObject, own, parseJson, patched, printJson } from "@/api/json";
import type { Field } from "@/api/types";
import { hasTemplate } from "@/graph/references";

/** How a value is shown as text, and read back. Reading never fails: what is not understood stays text. */
export interface Codec {
  show(value: unknown): string;
  read(text: string): unknown;
}

export function tryJson(text: string): { value?: unknown; error?: string } {
  try {
    return { value: parseJson(text) };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

const asText = (value: unknown) => (value === undefined ? "" : typeof value === "string" ? value : printJson(value));

export const textCodec: Codec = { show: asText, read: (text) => text || undefined };

export const numberCodec: Codec = {
  show: asText,
  read(text) {
    const { value } = tryJson(text);
    return isNumber(value) ? value : text || undefined;
  },
};

/** JSON where the text is JSON, so `01234` is text and `"true"` is too. */
export const jsonCodec = (indent?: number): Codec => ({
  show(value) {
    if (value === undefined) return "";
    return typeof value === "string" && value && tryJson(value).error ? value : printJson(value, indent);
  },
  read(text) {
    const { value, error } = tryJson(text);
    return error ? text || undefined : value;
  },
});

export function isShown(field: Field, siblings: Field[], values: JsonObject): boolean {
  const rule = field.show_if;
  // What a template gives is not known yet, so any field that depends on it may be needed.
  if (!rule || hasTemplate(own(values, rule.field))) return true;
  const sibling = siblings.find(({ name }) => name === rule.field);
  const unset = sibling?.type === "boolean" ? false : "";
  return rule.values.includes(String(own(values, rule.field) ?? sibling?.default ?? unset));
}

/** Sets one value, and drops those of the fields that this hides. */
export function withValue(fields: Field[], values: JsonObject, name: string, value: unknown) {
  const next = patched(values, { [name]: value });
  const hidden = fields.filter((field) => field.show_if?.field === name && !isShown(field, fields, next));
  return patched(next, Object.fromEntries(hidden.map((field) => [field.name, undefined])));
}

/** Whether a problem at `path` lies in this field: "headers.Accept" and "headers[0]" lie in "headers". */
export const liesIn = (path: string | undefined, field: string) =>
  [`${field}.`, `${field}[`].some((start) => `${path}.`.startsWith(start));

/** A list's new item. Items that make pins get an id that no other has. */
export function newItem(field: Field, items: unknown[], makesPins: boolean): unknown {
  if (!field.fields?.length) return "";
  const item = Object.fromEntries(
    field.fields.filter((each) => each.required && each.default !== undefined).map((each) => [each.name, each.default]),
  );
  if (!makesPins) return item;
  const taken = new Set(items.filter(isObject).map((each) => each.id));
  let number = items.length + 1;
  while (taken.has(`output-${number}`)) number++;
  return { ...item, id: `output-${number}` };
}
