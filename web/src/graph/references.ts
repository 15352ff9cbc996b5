import { isObject } from "@/api/json";
import type { Field, Node, NodeSpec } from "@/api/types";

const STRING = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\x60[^\x60]*\x60`;
/** A call that names a node, or else a whole string, so that look-alikes inside strings are passed over. */
const CALL_OR_STRING = new RegExp(String.raw`((?:\$|\bcallback_url)\(\s*)(${STRING})|${STRING}`, "g");
const TEMPLATE = new RegExp(String.raw`\{\{(?:${STRING}|[^"'\x60])*?\}\}|<<(?:${STRING}|[^"'\x60\n])*?>>`, "g");

export const quote = (text: string) => `'${text.replace(/[\\']/g, "\\$&").replaceAll("\n", "\\n")}'`;

export const unquote = (literal: string) =>
  literal.startsWith("`")
    ? literal.slice(1, -1)
    : literal.slice(1, -1).replace(/\\(.)/g, (_, char: string) => (char === "n" ? "\n" : char));

export const nodeReference = (id: string) => `$(${quote(id)})`;

/** The expression that reads a path below a root, such as `input.lines[0]['unit price']`. */
export function pathExpression(root: string, path: readonly (string | number)[]) {
  const step = (key: string | number) =>
    typeof key === "number" ? `[${key}]` : /^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `[${quote(key)}]`;
  return root + path.map(step).join("");
}

export const templateRanges = (text: string) =>
  [...text.matchAll(TEMPLATE)].map((match) => ({ from: match.index, to: match.index + match[0].length }));

export function hasTemplate(value: unknown): boolean {
  if (typeof value === "string") return templateRanges(value).length > 0;
  return (Array.isArray(value) || isObject(value)) && Object.values(value).some(hasTemplate);
}

type Renames = ReadonlyMap<string, string>;

function renameInExpression(source: string, renames: Renames) {
  return source.replace(CALL_OR_STRING, (whole, call?: string, literal?: string) => {
    const id = literal && renames.get(unquote(literal));
    return id ? call + quote(id) : whole;
  });
}

export const renameInText = (text: string, renames: Renames) =>
  text.replace(TEMPLATE, (template) => renameInExpression(template, renames));

type Shape = Pick<Field, "literal" | "fields" | "item" | "node_keys"> & { type?: string };

function renameInValue(value: unknown, field: Shape, renames: Renames): unknown {
  if (typeof value === "string") {
    if (field.type === "expression" && !value.includes("{{")) return renameInExpression(value, renames);
    return field.literal ? value : renameInText(value, renames);
  }
  const { literal, fields } = field;
  if (Array.isArray(value))
    return value.map((item) => renameInValue(item, { literal, fields, type: field.item }, renames));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      (field.node_keys && renames.get(key)) || key,
      renameInValue(item, fields?.find(({ name }) => name === key) ?? { literal }, renames),
    ]),
  );
}

/** The node with its references to renamed nodes rewritten. Plain text and pinned data stay as they are. */
export function withReferencesRenamed(node: Node, spec: NodeSpec | undefined, renames: Renames): Node {
  if (!node.config) return node;
  return { ...node, config: renameInValue(node.config, { fields: spec?.fields }, renames) as Node["config"] };
}
