import { equal, isObject, type JsonObject, own } from "@/api/json";
import type { Document, Node } from "@/api/types";
import { edgeKey } from "./document";

export type Side = "mine" | "theirs";

/**
 * Joins two documents that both grew from `base`. Where they changed the same
 * thing differently, `prefer` decides and the place is listed as a conflict.
 */
export function merge(base: Document, mine: Document, theirs: Document, prefer: Side) {
  const conflicts: string[] = [];

  function clash<T>(place: string, a: T, b: T) {
    conflicts.push(place);
    return prefer === "mine" ? a : b;
  }

  function join(place: string, old: unknown, a: unknown, b: unknown): unknown {
    if (equal(a, b) || equal(old, b)) return a;
    if (equal(old, a)) return b;
    if (!isObject(a) || !isObject(b)) return clash(place, a, b);
    const from = isObject(old) ? old : {};
    const keys = new Set([...Object.keys(b), ...Object.keys(a)]);
    const entries = [...keys].map((key) => [
      key,
      join(place ? `${place} › ${key}` : key, own(from, key), own(a, key), own(b, key)),
    ]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }

  const byId = (doc: Document) => new Map(doc.nodes.map((node) => [node.id, node]));
  const [oldNodes, myNodes, theirNodes] = [byId(base), byId(mine), byId(theirs)];
  const nodes: Node[] = [];
  for (const id of new Set([...theirNodes.keys(), ...myNodes.keys()])) {
    const [old, a, b] = [oldNodes.get(id), myNodes.get(id), theirNodes.get(id)];
    const placeless = (node?: Node) => node && { ...node, position: undefined };
    const joined = join(id, placeless(old), placeless(a), placeless(b)) as Node | undefined;
    // Two moves of one node are not worth a question.
    const position = b && (!a || equal(old?.position, a.position)) ? b.position : a?.position;
    if (joined) nodes.push({ ...joined, position });
  }

  const keysOf = (doc: Document) => new Set(doc.edges.map(edgeKey));
  const [oldEdges, myEdges, theirEdges] = [keysOf(base), keysOf(mine), keysOf(theirs)];
  const ids = new Set(nodes.map((node) => node.id));
  const edges = [
    ...theirs.edges.filter((edge) => myEdges.has(edgeKey(edge)) || !oldEdges.has(edgeKey(edge))),
    ...mine.edges.filter((edge) => !theirEdges.has(edgeKey(edge)) && !oldEdges.has(edgeKey(edge))),
  ].filter((edge) => {
    const whole = ids.has(edge.from) && ids.has(edge.to);
    if (!whole) conflicts.push(`${edge.from} → ${edge.to}`);
    return whole;
  });

  const head = (doc: Document): JsonObject => ({ ...doc, nodes: undefined, edges: undefined });
  const settings = join("", head(base), head(mine), head(theirs)) as Document;
  return { doc: { ...settings, nodes, edges }, conflicts };
}

/** The ids under which both sides added a node of their own. Mine must get new ids before a merge. */
export function collisions(base: Document, mine: Document, theirs: Document) {
  const old = new Set(base.nodes.map((node) => node.id));
  const added = new Map(theirs.nodes.filter(({ id }) => !old.has(id)).map((node) => [node.id, node]));
  return mine.nodes.filter((node) => added.has(node.id) && !equal(node, added.get(node.id))).map((node) => node.id);
}
