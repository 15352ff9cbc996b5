import { isObject } from "@/api/json";
import type { Document, Edge, Node, NodeSpec, Pin } from "@/api/types";

export type Specs = ReadonlyMap<string, NodeSpec>;

export const ERROR_PIN = "onError";
/** The one output of a node that declares no pins. */
export const PLAIN_PIN: Pin = { id: "", label: "Output" };

const indexes = new WeakMap<Node[], Map<string, Node>>();

/** Finds a node in constant time, since every node on the canvas asks on every change. */
export function nodeOf(doc: Document, id: string | undefined) {
  let index = indexes.get(doc.nodes);
  if (!index) {
    index = new Map(doc.nodes.map((node) => [node.id, node]));
    indexes.set(doc.nodes, index);
  }
  return id === undefined ? undefined : index.get(id);
}

export const labelOf = (node: Node, spec: NodeSpec | undefined) => node.label || spec?.label || node.id;

export function nameOf(doc: Document, specs: Specs, id: string) {
  const node = nodeOf(doc, id);
  return node ? labelOf(node, specs.get(node.type)) : id;
}

export const edgeKey = (edge: Edge) => [edge.from, edge.pin ?? "", edge.to].map(encodeURIComponent).join("/");

export const edgeOf = (from: string, pin: string | undefined, to: string): Edge =>
  pin ? { from, pin, to } : { from, to };

export const takesInput = (spec: NodeSpec | undefined) => spec?.kind !== "trigger" && spec?.kind !== "visual";

export const canFail = (spec: NodeSpec | undefined) => takesInput(spec) && spec?.kind !== "tool";

/** A node's outputs, without its error pin. */
export function pinsOf(node: Node, spec: NodeSpec | undefined): Pin[] {
  if (spec?.kind === "visual" || spec?.kind === "tool") return [];
  const items = spec?.pins_from ? node.config?.[spec.pins_from] : undefined;
  const configured = (Array.isArray(items) ? items : [])
    .filter(isObject)
    .filter((item) => item.id)
    .map((item) => ({ id: String(item.id), label: String(item.label || item.id) }));
  const pins = [...configured, ...(spec?.pins ?? [])];
  if (!pins.length) pins.push(PLAIN_PIN);
  return spec?.tool_pin ? [...pins, { id: spec.tool_pin, label: "Tools" }] : pins;
}

export function leadsToTools(doc: Document, specs: Specs, { from, pin }: { from: string; pin?: string }) {
  return Boolean(pin) && specs.get(nodeOf(doc, from)?.type ?? "")?.tool_pin === pin;
}

/** The outputs to draw: the declared ones, and any other that an edge names, so that no edge is hidden. */
export function drawnPins(node: Node, spec: NodeSpec | undefined, outgoing: Edge[]): Pin[] {
  const pins = pinsOf(node, spec);
  for (const { pin = "" } of outgoing) {
    const known = (pin === ERROR_PIN && canFail(spec)) || pins.some(({ id }) => id === pin);
    if (!known) pins.push(pin ? { id: pin, label: pin } : PLAIN_PIN);
  }
  return pins;
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K) {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** The starting nodes and all that the edges lead to from them, nearest first. */
export function reach(edges: Edge[], starts: string[], direction: "forward" | "backward" = "forward") {
  const [near, far] = direction === "forward" ? (["from", "to"] as const) : (["to", "from"] as const);
  const next = groupBy(edges, (edge) => edge[near]);
  const seen = new Set(starts);
  for (const id of seen) for (const edge of next.get(id) ?? []) seen.add(edge[far]);
  return seen;
}

export const ancestorsOf = (doc: Document, id: string) => [...reach(doc.edges, [id], "backward")].slice(1);

export function slug(text: string) {
  const words = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return words?.join("-") ?? "node";
}

export function freshId(wanted: string, taken: ReadonlySet<string>) {
  const stem = wanted.replace(/-\d{1,4}$/, "");
  let id = wanted;
  for (let n = 2; taken.has(id); n++) id = `${stem}-${n}`;
  return id;
}

export const emptyDocument = (name: string): Document => ({ version: 1, id: "", name, nodes: [], edges: [] });
