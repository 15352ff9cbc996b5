import { type JsonObject, patched } from "@/api/json";
import type { Document, Edge, Node, NodeSpec, Position } from "@/api/types";
import { edgeKey, edgeOf, freshId, nodeOf, pinsOf, reach, type Specs, slug, takesInput } from "./document";
import { boundsOf, boxOf, COLUMN_GAP, freePlace, NODE_WIDTH, snap } from "./geometry";
import { withPositions } from "./layout";
import { renameInText, withReferencesRenamed } from "./references";

// Every edit returns a new document that shares what it did not touch with the old one.

export const idsOf = (doc: Document) => new Set(doc.nodes.map((node) => node.id));

export function updateNode(doc: Document, id: string, changes: Partial<Node>): Document {
  return { ...doc, nodes: doc.nodes.map((node) => (node.id === id ? patched(node, changes) : node)) };
}

/** Sets a node's config. When that takes an item out of its list of pins, the pin's edges go too. */
export function configure(doc: Document, specs: Specs, id: string, config: JsonObject): Document {
  const node = nodeOf(doc, id);
  const next = updateNode(doc, id, { config: Object.keys(config).length ? config : undefined });
  const spec = node && specs.get(node.type);
  if (!node || !spec?.pins_from) return next;
  const [before, after = []] = [node.config?.[spec.pins_from], config[spec.pins_from]];
  // A list that is being retyped as JSON is briefly no list, and must keep its edges.
  if (!Array.isArray(before) || !Array.isArray(after) || after.length >= before.length) return next;
  const gone = new Set(pinsOf(node, spec).map((pin) => pin.id));
  for (const pin of pinsOf({ ...node, config }, spec)) gone.delete(pin.id);
  return { ...next, edges: doc.edges.filter((edge) => edge.from !== id || !gone.has(edge.pin ?? "")) };
}

export function moveNodes(doc: Document, ids: ReadonlySet<string>, by: Position): Document {
  const move = ({ x, y }: Position = { x: 0, y: 0 }) => ({ x: x + by.x, y: y + by.y });
  return {
    ...doc,
    nodes: doc.nodes.map((node) => (ids.has(node.id) ? { ...node, position: move(node.position) } : node)),
  };
}

export const connect = (doc: Document, edge: Edge): Document => ({ ...doc, edges: [...doc.edges, edge] });

export function remove(doc: Document, nodes: ReadonlySet<string>, edges: ReadonlySet<string> = new Set()): Document {
  return {
    ...doc,
    nodes: doc.nodes.filter((node) => !nodes.has(node.id)),
    edges: doc.edges.filter((edge) => !nodes.has(edge.from) && !nodes.has(edge.to) && !edges.has(edgeKey(edge))),
  };
}

/** Where a new node goes: at a point, behind a pin, or into an edge. */
export interface Placement {
  at?: Position;
  after?: { from: string; pin?: string };
  into?: Edge;
}

export function addNode(doc: Document, specs: Specs, spec: NodeSpec, { at, after, into }: Placement) {
  const id = freshId(slug(spec.label), idsOf(doc));
  const node: Node = { id, type: spec.type };
  // The id's number tells nodes of one type apart until they are named.
  if (id !== slug(spec.label)) node.label = `${spec.label} ${id.split("-").at(-1)}`;
  if (Object.keys(spec.defaults).length) node.config = spec.defaults;

  const lead = takesInput(spec) ? (into ?? after) : undefined;
  const source = nodeOf(doc, lead?.from)?.position;
  const column = NODE_WIDTH + COLUMN_GAP;
  let wanted = at ?? (source ? { x: source.x + column, y: source.y } : { x: 0, y: 0 });
  let next = doc;
  if (lead && into) {
    wanted = { x: wanted.x, y: nodeOf(doc, into.to)?.position?.y ?? wanted.y };
    const room = wanted.x + column - (nodeOf(doc, into.to)?.position?.x ?? 0);
    if (room > 0) next = moveNodes(doc, reach(doc.edges, [into.to]), { x: snap(room), y: 0 });
    const pins = pinsOf(node, spec);
    const onward = edgeOf(id, (pins.find((pin) => !pin.body) ?? pins[0])?.id, into.to);
    // The onward edge keeps the old one's place, because edge order decides how inputs merge.
    next = { ...next, edges: next.edges.map((edge) => (edgeKey(edge) === edgeKey(into) ? onward : edge)) };
  }
  if (lead) next = connect(next, edgeOf(lead.from, lead.pin, id));
  node.position = freePlace(next, specs, { ...boxOf(node, spec), ...wanted });
  return { doc: { ...next, nodes: [...next.nodes, node] }, id };
}

function renamed(doc: Document, specs: Specs, renames: ReadonlyMap<string, string>): Document {
  const name = (id: string) => renames.get(id) ?? id;
  const next = {
    ...doc,
    nodes: doc.nodes.map((node) => ({
      ...withReferencesRenamed(node, specs.get(node.type), renames),
      id: name(node.id),
    })),
    edges: doc.edges.map((edge) => ({ ...edge, from: name(edge.from), to: name(edge.to) })),
  };
  if (doc.concurrency?.key) next.concurrency = { ...doc.concurrency, key: renameInText(doc.concurrency.key, renames) };
  return next;
}

/** Changes a node's id, and every edge and reference with it. */
export const changeId = (doc: Document, specs: Specs, from: string, to: string) =>
  renamed(doc, specs, new Map([[from, to]]));

/** These nodes and the edges between them, without pinned data, which may hold credentials. */
export function extract(doc: Document, ids: ReadonlySet<string>): Document {
  return {
    version: doc.version,
    id: doc.id,
    name: doc.name,
    nodes: doc.nodes.filter((node) => ids.has(node.id)).map((node) => patched(node, { pinned: undefined })),
    edges: doc.edges.filter((edge) => ids.has(edge.from) && ids.has(edge.to)),
  };
}

/** Adds a fragment's nodes. Those whose id is taken get a new one, which the fragment's references follow. */
export function paste(doc: Document, specs: Specs, fragment: Document, at?: Position) {
  const existing = idsOf(doc);
  const taken = new Set([...existing, ...idsOf(fragment)]);
  const renames = new Map<string, string>();
  for (const { id } of fragment.nodes.filter((node) => existing.has(node.id))) {
    const fresh = freshId(id, taken);
    renames.set(id, fresh);
    taken.add(fresh);
  }
  const copy = withPositions(renamed(fragment, specs, renames), specs);
  const ids = idsOf(copy);
  if (!ids.size) return { doc, ids };
  const bounds = boundsOf(copy.nodes.map((node) => boxOf(node, specs.get(node.type))));
  const place = freePlace(doc, specs, { ...bounds, ...at });
  const { nodes, edges } = moveNodes(copy, ids, { x: place.x - bounds.x, y: place.y - bounds.y });
  return { doc: { ...doc, nodes: [...doc.nodes, ...nodes], edges: [...doc.edges, ...edges] }, ids };
}
