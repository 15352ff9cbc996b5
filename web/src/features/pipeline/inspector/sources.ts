import { isObject, type JsonObject } from "@/api/json";
import { queries, queryClient } from "@/api/queries";
import type { NodeSpec } from "@/api/types";
import type { Vocabulary } from "@/forms/scope";
import { ancestorsOf, nameOf, nodeOf } from "@/graph/document";
import { nodeReference } from "@/graph/references";
import { isTaken } from "@/graph/steps";
import type { Board } from "../canvas/board";

async function stepData({ state }: Board, id: string) {
  const step = state.steps.get(id);
  if (!state.run || !step || step.status === "skipped") return undefined;
  return queryClient.fetchQuery(queries.step(state.run.id, step));
}

/** Pinned data counts only in the editor. A past run shows what really happened. */
const pinOf = (board: Board, id: string) => (board.editing ? nodeOf(board.state.doc, id)?.pinned : undefined);

export const outputOf = async (board: Board, id: string) => pinOf(board, id) ?? (await stepData(board, id))?.output;

/** What the node was given, or else what its predecessors would give it now. */
export async function inputOf(board: Board, id: string) {
  const { doc, steps } = board.state;
  const edges = doc.edges.filter((edge) => edge.to === id);
  const given = (await stepData(board, id))?.input;
  if (!board.editing || (given && !edges.some((edge) => pinOf(board, edge.from)))) return given;
  const taken = edges.filter((edge) => pinOf(board, edge.from) || isTaken(edge, steps.get(edge.from), steps.get(id)));
  const outputs = await Promise.all((taken.length ? taken : edges).map((edge) => outputOf(board, edge.from)));
  const known = outputs.filter(isObject);
  return known.length
    ? (Object.fromEntries(known.flatMap((output) => Object.entries(output))) as JsonObject)
    : undefined;
}

/** The nodes whose output a root such as `input`, `trigger` or `$('id')` reads. */
function nodesBehind({ state: { doc, specs, run } }: Board, id: string, root: string) {
  if (root === "input") return doc.edges.filter((edge) => edge.to === id).map((edge) => edge.from);
  const earlier = ancestorsOf(doc, id);
  if (root !== "trigger") return doc.nodes.map((node) => node.id).filter((each) => nodeReference(each) === root);
  return run ? [run.trigger] : earlier.filter((each) => specs.get(nodeOf(doc, each)?.type ?? "")?.kind === "trigger");
}

export function hintsOf(board: Board, id: string, root: string) {
  const { doc, specs } = board.state;
  const sources = new Set(nodesBehind(board, id, root));
  const hints: NodeSpec["hints"] = [];
  for (const source of sources) {
    const spec = specs.get(nodeOf(doc, source)?.type ?? "");
    hints.push(...(spec?.hints ?? []));
    // A logic node with pins and no hints of its own only routes: it passes its input on.
    const routes = spec?.kind === "logic" && spec.pins.length > 0 && !spec.hints.length;
    if (routes) for (const earlier of nodesBehind(board, source, "input")) sources.add(earlier);
  }
  return hints;
}

/** The loop item of the pass on show, which the first nodes of that pass were given. */
async function itemOf(board: Board, id: string) {
  const { steps, timeline, doc } = board.state;
  const loop = [id, ...ancestorsOf(doc, id)]
    .map((each) => steps.get(each))
    .find((step) => step?.parent !== undefined)?.parent;
  const first = timeline.find(({ step }) => loop !== undefined && step.parent === loop)?.step;
  const input = first && (await stepData(board, first.node))?.input;
  return isObject(input) ? input.item : undefined;
}

function argumentsOf({ state: { doc, specs } }: Board, id: string) {
  const node = nodeOf(doc, id);
  const declared =
    specs.get(node?.type ?? "")?.kind === "tool" && (node?.config?.toolArguments ?? node?.config?.arguments);
  return (Array.isArray(declared) ? declared : []).filter(isObject).flatMap(({ name }) => (name ? String(name) : []));
}

export async function vocabularyOf(board: Board, id: string): Promise<Vocabulary> {
  const none = () => [];
  const [secrets, functions] = await Promise.all([
    queryClient.fetchQuery(queries.secrets).catch(none),
    queryClient.fetchQuery(queries.functions).catch(none),
  ]);
  const { doc, specs } = board.state;
  const read = async (root: string) => {
    if (root === "input") return inputOf(board, id);
    return root === "item" ? itemOf(board, id) : outputOf(board, nodesBehind(board, id, root)[0] ?? "");
  };
  return {
    nodes: ancestorsOf(doc, id).map((each) => ({ id: each, label: nameOf(doc, specs, each) })),
    args: argumentsOf(board, id),
    secrets: secrets.map(({ name }) => name),
    functions,
    hints: (root) => hintsOf(board, id, root),
    // Completion goes on with the hints alone while the server is away.
    data: (root) => read(root).catch(() => undefined),
  };
}
