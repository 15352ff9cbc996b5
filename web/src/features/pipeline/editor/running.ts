import { api } from "@/api";
import { ApiError } from "@/api/errors";
import { isObject, parseJson, printJson } from "@/api/json";
import type { Field, Node, NodeSpec, RunRequest } from "@/api/types";
import { ancestorsOf, nameOf, nodeOf } from "@/graph/document";
import { withoutUnfinished } from "@/graph/partial";
import type { Editor } from "./editor";

export interface TestInput {
  trigger: string;
  input: unknown;
}

const keyOf = (editor: Editor) => `emerald:test-input:${editor.id}`;

/** The test input that this tab last used. */
export const lastInput = (editor: Editor) =>
  parseJson(sessionStorage.getItem(keyOf(editor)) ?? "null") as TestInput | null;

const FORM_TYPES: Field["type"][] = ["string", "text", "number", "integer", "boolean", "json"];

/** The Run form that a trigger's config describes. */
export function inputFields(node: Node, spec: NodeSpec | undefined): Field[] {
  const items = node.config?.[spec?.form_from ?? ""];
  return (Array.isArray(items) ? items : []).filter(isObject).map((item) => ({
    name: String(item.name),
    label: String(item.label || item.name),
    type: FORM_TYPES.find((type) => type === (item.type ?? "string")) ?? "json",
    description: typeof item.description === "string" ? item.description : undefined,
    required: item.required === true,
    default: item.default,
    literal: true,
  }));
}

/** The triggers that can start a test, the likeliest first. */
export function triggersOf(editor: Editor, until?: string) {
  const { doc, specs } = editor;
  const leading = until && new Set([until, ...ancestorsOf(doc, until)]);
  const last = lastInput(editor)?.trigger;
  const rank = (node: Node) => (node.id === last ? 0 : node.pinned ? 1 : specs.get(node.type)?.form_from ? 2 : 3);
  return doc.nodes
    .filter((node) => specs.get(node.type)?.kind === "trigger" && !node.disabled && (!leading || leading.has(node.id)))
    .sort((a, b) => rank(a) - rank(b));
}

const errorsOf = (error: unknown) =>
  error instanceof ApiError ? error.problems.filter(({ severity }) => severity === "error") : [];

/** Makes a call on what is on screen. If it is refused, the first problem's node opens. */
async function checked<T>(editor: Editor, call: Promise<T>) {
  void editor.draft.flush();
  try {
    return await call;
  } catch (error) {
    const [problem] = errorsOf(error);
    if (!problem) throw error;
    if (problem.node) editor.board.inspect(problem.node);
    throw new Error(
      problem.node ? `${nameOf(editor.doc, editor.specs, problem.node)}: ${problem.message}` : problem.message,
    );
  }
}

export const chatTrigger = (editor: Editor) => triggersOf(editor).find((node) => editor.specs.get(node.type)?.chats);

/** The server refuses a document with any error, so a run up to a node leaves out those that it can do without. */
async function startRun({ id, doc, specs }: Editor, request: RunRequest) {
  try {
    return await api.startRun(id, { ...request, document: doc });
  } catch (error) {
    const unfinished = errorsOf(error).flatMap(({ node }) => node ?? []);
    const document = withoutUnfinished(doc, specs, unfinished);
    if (!unfinished.length || !nodeOf(document, request.until)) throw error;
    // A template may name what was left out; the cause is then still the first refusal.
    return api.startRun(id, { ...request, document }).catch((next) => {
      throw errorsOf(next).length ? error : next;
    });
  }
}

export async function start(editor: Editor, request: RunRequest) {
  const run = await checked(editor, startRun(editor, request));
  editor.board.store.setState({ passes: {} });
  editor.showRun(run.id);
  return run.id;
}

export async function runWith(editor: Editor, test: TestInput, until?: string) {
  await start(editor, { ...test, until });
  const text = printJson(test);
  // Larger input would not fit in the browser's storage, so it is asked for each time.
  if (text.length < 1_000_000) sessionStorage.setItem(keyOf(editor), text);
  else sessionStorage.removeItem(keyOf(editor));
}

/** Runs the draft, or up to a node. Input is asked for only when the trigger needs some and has none. */
export async function run(editor: Editor, until?: string) {
  const [trigger] = triggersOf(editor, until);
  if (!trigger)
    throw new Error(
      until
        ? "No trigger leads to this node. Connect it to one first."
        : "Add a trigger first: it is where a run starts.",
    );
  const spec = editor.specs.get(trigger.type);
  const last = lastInput(editor);
  if (trigger.pinned) return start(editor, { trigger: trigger.id, until });
  if (last?.trigger === trigger.id) return start(editor, { ...last, until });
  if (spec?.chats && !until) return editor.store.setState({ chatting: true });
  const lacking = inputFields(trigger, spec).some((field) => field.required && field.default === undefined);
  if (lacking || (spec?.sample !== undefined && !spec.form_from)) return editor.open({ kind: "input", until });
  return start(editor, { trigger: trigger.id, until });
}

/** Runs from a node on, or that node alone, with the earlier steps taken from the run on show. */
export function rerun(editor: Editor, from: string, until?: string) {
  const source = editor.board.state.run;
  return start(editor, { source: source?.id, trigger: source?.trigger, from, until });
}

export async function listen(editor: Editor, node: string) {
  const known = (await api.runs({ pipeline: editor.id, limit: 50 })).items.map(({ id }) => id);
  const listening = await checked(editor, api.listen(editor.id, editor.doc, node));
  editor.store.setState({ listening: { ...listening, node, known } });
}

export async function stopListening(editor: Editor) {
  editor.store.setState({ listening: undefined });
  await api.stopListening(editor.id);
}
