import { LosslessNumber, parse, stringify } from "lossless-json";

export type JsonObject = Record<string, unknown>;

/** A number stays a JavaScript number only when that prints as the very same digits. */
function parseNumber(digits: string) {
  const number = Number(digits);
  return String(number) === digits ? number : new LosslessNumber(digits);
}

export const parseJson = (text: string): unknown => parse(text, null, { parseNumber });

/** Matches every number in a JSON text, and harmlessly some digits inside strings. */
const NUMBER = /(?:^|[:,[])\s*(-?\d[\d.eE+-]*)(?=\s*(?:$|[,\]}]))/g;

/** Parses a response. The browser's parser is many times faster, and as exact when no number would change. */
export function parseResponse(text: string): unknown {
  for (const [, digits] of text.matchAll(NUMBER)) if (String(Number(digits)) !== digits) return parseJson(text);
  return JSON.parse(text);
}

export const printJson = (value: unknown, indent?: number) => stringify(value, undefined, indent) ?? "null";

export const isNumber = (value: unknown) => typeof value === "number" || value instanceof LosslessNumber;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);

/** Reads a key that the object itself has, never one such as `constructor` that it inherits. */
export const own = (object: JsonObject, key: string) => (Object.hasOwn(object, key) ? object[key] : undefined);

export function typeOf(value: unknown) {
  if (value === null || value === undefined) return "null";
  if (Array.isArray(value)) return "list";
  if (isNumber(value)) return "number";
  if (typeof value === "string") return "text";
  return typeof value === "boolean" ? "boolean" : "object";
}

/** Deep equality. The order of keys does not count, and an undefined key is an absent one. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (isObject(a) && isObject(b)) {
    return (
      Object.keys(a).every((key) => equal(a[key], own(b, key))) &&
      Object.keys(b).every((key) => Object.hasOwn(a, key) || b[key] === undefined)
    );
  }
  return isNumber(a) && isNumber(b) && String(a) === String(b);
}

/** A copy with the changes applied, without the keys that they set to undefined. */
export function patched<T extends object>(object: T, changes: Partial<T>): T {
  return Object.fromEntries(Object.entries({ ...object, ...changes }).filter(([, value]) => value !== undefined)) as T;
}
