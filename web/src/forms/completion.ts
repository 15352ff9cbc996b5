import { isObject, own, printJson, typeOf } from "@/api/json";
import { nodeReference, pathExpression, unquote } from "@/graph/references";
import type { Vocabulary } from "./scope";

export interface Suggestion {
  label: string;
  /** What replaces the text from `from` to the cursor. */
  insert: string;
  kind: "root" | "data" | "secret" | "function";
  detail?: string;
  info?: string;
}

const ROOTS = {
  input: "this node's input",
  trigger: "the trigger's output",
  secret: "a stored secret",
  item: "the loop's current item",
  index: "the loop's current index",
  run: "this run",
};
const RUN_KEYS = ["id", "pipeline", "step_key", "attempt", "callback_url"];

const QUOTED = String.raw`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`;
const STEP = String.raw`\??\.([A-Za-z_]\w*)|\[(\d+)\]|\[(${QUOTED})\]`;
const MEMBER = new RegExp(
  String.raw`(?<root>\$\((?<id>${QUOTED})\)|[A-Za-z_]\w*)(?<steps>(?:${STEP})*)\??\.(?<typed>\w*)$`,
);

const stepsOf = (text: string) =>
  [...text.matchAll(new RegExp(STEP, "g"))].map(
    ([, name, index, quoted]) => name ?? (quoted ? unquote(quoted) : Number(index)),
  );

function sample(value: unknown) {
  if (Array.isArray(value) || isObject(value)) return typeOf(value);
  return printJson(typeof value === "string" && value.length > 32 ? `${value.slice(0, 32)}…` : value);
}

async function membersOf(root: string, path: (string | number)[], words: Vocabulary): Promise<Suggestion[]> {
  if (root === "secret") return words.secrets.map((name) => ({ label: name, insert: `.${name}`, kind: "secret" }));
  if (root === "args")
    return (words.args ?? []).map((name) => ({ label: name, insert: pathExpression("", [name]), kind: "data" }));
  if (root === "run") return RUN_KEYS.map((name) => ({ label: name, insert: `.${name}`, kind: "data" }));

  const found = new Map<string, Suggestion>();
  const add = (key: string, detail: string, info?: string) =>
    found.set(key, { label: key, insert: pathExpression("", [key]), kind: "data", detail, info });
  const prefix = `${pathExpression("input", path)}.`;
  for (const hint of words.hints(root).filter(({ expression }) => expression.startsWith(prefix))) {
    const key = hint.expression.slice(prefix.length).match(/^\w+/)?.[0];
    if (key && !found.has(key)) add(key, hint.label, hint.description);
  }
  let value = await words.data(root);
  for (const key of path)
    value = isObject(value) ? own(value, String(key)) : Array.isArray(value) ? value[Number(key)] : undefined;
  if (isObject(value))
    for (const key of Object.keys(value).slice(0, 500)) add(key, sample(value[key]), found.get(key)?.detail);
  return [...found.values()];
}

/**
 * What may come next in an expression. `source` ends at the cursor; `typed` is the part of it that filters
 * the suggestions, and `replaces` the number of characters that a suggestion takes the place of.
 */
export async function suggest(source: string, words: Vocabulary) {
  const member = source.slice(-500).match(MEMBER)?.groups;
  if (member) {
    const { root = "", id, steps = "", typed = "" } = member;
    const path = stepsOf(steps);
    const bare = !id && !Object.hasOwn(ROOTS, root) && root !== "args";
    const name = id ? nodeReference(unquote(id)) : root;
    const suggestions = await membersOf(bare ? "input" : name, bare ? [root, ...path] : path, words);
    return { typed, replaces: typed.length + 1, suggestions };
  }
  const typed = source.match(/(?:\$(?:\((?:['"][^'"]*)?)?|[A-Za-z_]\w*)$/)?.[0] ?? "";
  const inputs = await membersOf("input", [], words);
  const suggestions: Suggestion[] = [
    ...(words.args ?? [])
      .map((name) => pathExpression("args", [name]))
      .map((label) => ({ label, insert: label, kind: "data" as const })),
    ...inputs.map((each) => ({ ...each, label: `input${each.insert}`, insert: `input${each.insert}` })),
    ...Object.entries(ROOTS).map(([label, detail]) => ({ label, insert: label, kind: "root" as const, detail })),
    ...words.nodes.map(({ id, label }) => ({
      label: nodeReference(id),
      insert: nodeReference(id),
      kind: "root" as const,
      detail: label,
    })),
    ...words.secrets.map((name) => ({ label: `secret.${name}`, insert: `secret.${name}`, kind: "secret" as const })),
    ...words.functions.map((each) => ({
      label: each.name,
      insert: `${each.name}(`,
      kind: "function" as const,
      detail: each.signature,
      info: each.description,
    })),
  ];
  return { typed, replaces: typed.length, suggestions };
}

/** The template that is open at the end of the text: its source so far, and what would close it. */
export function openTemplate(text: string) {
  const start = Math.max(text.lastIndexOf("{{"), text.lastIndexOf("<<"));
  const closer = text[start] === "{" ? "}}" : ">>";
  const source = text.slice(start + 2);
  if (start < 0 || source.includes(closer) || (closer === ">>" && source.includes("\n"))) return undefined;
  return { source, closer };
}
