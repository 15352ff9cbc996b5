import type { Document, Node, NodeSpec, Pin, Position } from "@/api/types";
import { pinsOf, type Specs } from "./document";

export const GRID = 8;
export const NODE_WIDTH = 208;
export const HEADER_HEIGHT = 56;
export const PIN_HEIGHT = 24;
export const COLUMN_GAP = 72;
export const ROW_GAP = 40;

export interface Box extends Position {
  width: number;
  height: number;
}

export const snap = (value: number) => Math.round(value / GRID) * GRID;

/** A lone plain output sits on the header; named pins get a row each. */
export const pinRows = (pins: Pin[]) => (pins.some((pin) => pin.id) ? pins : []);

/** Sizes follow from the document alone, so layout and hit tests need no browser. */
export function boxOf(node: Node, spec: NodeSpec | undefined, pins = pinsOf(node, spec)): Box {
  const { x = 0, y = 0 } = node.position ?? {};
  if (spec?.shape) {
    const side = (name: string) => Number(node.config?.[name] ?? spec.defaults[name]) || 240;
    return { x, y, width: side("width"), height: side("height") };
  }
  const rows = pinRows(pins).length;
  return { x, y, width: NODE_WIDTH, height: HEADER_HEIGHT + (rows ? rows * PIN_HEIGHT + GRID : 0) };
}

const holds = (box: Box, { x, y }: Position) =>
  x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height;

const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width + GRID &&
  b.x < a.x + a.width + GRID &&
  a.y < b.y + b.height + GRID &&
  b.y < a.y + a.height + GRID;

export function boundsOf(boxes: Box[]): Box {
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}

export const flowNodes = (doc: Document, specs: Specs) => doc.nodes.filter((node) => !specs.get(node.type)?.shape);

export const nodeAt = (doc: Document, specs: Specs, point: Position) =>
  flowNodes(doc, specs).findLast((node) => holds(boxOf(node, specs.get(node.type)), point));

/** The nodes that lie wholly inside a group. */
export function membersOf(doc: Document, specs: Specs, group: Node) {
  const frame = boxOf(group, specs.get(group.type));
  return doc.nodes.filter((node) => {
    const box = boxOf(node, specs.get(node.type));
    return node !== group && holds(frame, box) && holds(frame, { x: box.x + box.width, y: box.y + box.height });
  });
}

/** What moves with these nodes: themselves, and the members of the groups among them. */
export function carried(doc: Document, specs: Specs, ids: ReadonlySet<string>) {
  const groups = doc.nodes.filter((node) => ids.has(node.id) && specs.get(node.type)?.shape === "group");
  return new Set([...ids, ...groups.flatMap((group) => membersOf(doc, specs, group).map((node) => node.id))]);
}

/** The first place at or below the box where it covers no node. */
export function freePlace(doc: Document, specs: Specs, wanted: Box): Position {
  const others = doc.nodes
    .filter((node) => specs.get(node.type)?.shape !== "group")
    .map((node) => boxOf(node, specs.get(node.type)))
    .sort((a, b) => a.y - b.y);
  const box = { ...wanted, x: snap(wanted.x), y: snap(wanted.y) };
  for (const other of others) if (overlap(box, other)) box.y = snap(other.y + other.height + ROW_GAP);
  return { x: box.x, y: box.y };
}

/** The nearest node in a direction, for moving the selection with the arrow keys. */
export function neighbour(doc: Document, from: Node, direction: Position) {
  const costs = doc.nodes.map((node) => {
    const dx = (node.position?.x ?? 0) - (from.position?.x ?? 0);
    const dy = (node.position?.y ?? 0) - (from.position?.y ?? 0);
    const along = dx * direction.x + dy * direction.y;
    return { node, along, cost: along + 2 * Math.abs(dx * direction.y + dy * direction.x) };
  });
  return costs.filter(({ along }) => along > 0).sort((a, b) => a.cost - b.cost)[0]?.node;
}
