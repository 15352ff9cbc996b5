import { equal, type JsonObject, own } from "@/api/json";
import type { Document, Node } from "@/api/types";
import { edgeKey, nodeOf } from "./document";

export type Mark = "added" | "removed" | "changed";

export interface Change {
  field: string;
  before: unknown;
  after: unknown;
}

export interface Diff {
  /** Both documents in one, so that the canvas can show what was removed too. */
  doc: Document;
  nodes: Map<string, Mark>;
  edges: Map<string, Mark>;
  changes: Map<string, Change[]>;
  settings: Change[];
}

function changesOf(before: JsonObject, after: JsonObject): Change[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .map((field) => ({ field, before: own(before, field), after: own(after, field) }))
    .filter((change) => !equal(change.before, change.after));
}

/** What differs between two documents. Positions and pinned data do not count: no published run sees them. */
export function diff(before: Document, after: Document): Diff {
  const nodes = new Map<string, Mark>();
  const changes = new Map<string, Change[]>();
  const own = ({ config: _config, position: _position, pinned: _pinned, ...rest }: Node) => rest;
  for (const node of after.nodes) {
    const old = nodeOf(before, node.id);
    const found = old ? [...changesOf(own(old), own(node)), ...changesOf(old.config ?? {}, node.config ?? {})] : [];
    if (found.length) changes.set(node.id, found);
    if (!old || found.length) nodes.set(node.id, old ? "changed" : "added");
  }
  const goneNodes = before.nodes.filter((node) => !nodeOf(after, node.id));
  for (const node of goneNodes) nodes.set(node.id, "removed");

  const [oldKeys, newKeys] = [new Set(before.edges.map(edgeKey)), new Set(after.edges.map(edgeKey))];
  const goneEdges = before.edges.filter((edge) => !newKeys.has(edgeKey(edge)));
  const edges = new Map<string, Mark>(goneEdges.map((edge) => [edgeKey(edge), "removed"]));
  for (const key of newKeys) if (!oldKeys.has(key)) edges.set(key, "added");

  const head = ({ nodes: _nodes, edges: _edges, ...rest }: Document) => rest;
  const doc = { ...after, nodes: [...after.nodes, ...goneNodes], edges: [...after.edges, ...goneEdges] };
  return { doc, nodes, edges, changes, settings: changesOf(head(before), head(after)) };
}
