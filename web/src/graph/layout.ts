import type { Document, Node, Position } from "@/api/types";
import { groupBy, nodeOf, pinsOf, type Specs } from "./document";
import { boundsOf, boxOf, COLUMN_GAP, flowNodes, freePlace, membersOf, NODE_WIDTH, ROW_GAP, snap } from "./geometry";

/**
 * Columns by the longest path from a start; within one, each node as level with
 * its predecessors as there is room for, in the order of their pins.
 */
function arrange(doc: Document, specs: Specs) {
  const nodes = flowNodes(doc, specs);
  const ids = new Set(nodes.map((node) => node.id));
  const edges = doc.edges.filter((edge) => ids.has(edge.from) && ids.has(edge.to));
  const incoming = groupBy(edges, (edge) => edge.to);
  const outgoing = groupBy(edges, (edge) => edge.from);

  const column = new Map<string, number>();
  const waiting = new Map(nodes.map((node) => [node.id, incoming.get(node.id)?.length ?? 0]));
  const ready = nodes.filter((node) => !incoming.has(node.id)).map((node) => node.id);
  for (const id of ready) {
    for (const { to } of outgoing.get(id) ?? []) {
      column.set(to, Math.max(column.get(to) ?? 0, (column.get(id) ?? 0) + 1));
      waiting.set(to, (waiting.get(to) ?? 0) - 1);
      if (!waiting.get(to)) ready.push(to);
    }
  }

  const places = new Map<string, Position>();
  const level = (node: Node) => {
    const levels = (incoming.get(node.id) ?? []).map(({ from, pin = "" }) => {
      const source = nodeOf(doc, from) as Node;
      const pins = pinsOf(source, specs.get(source.type));
      const index = pins.findIndex(({ id }) => id === pin);
      const spread = index < 0 ? pins.length + 0.5 : pins.length > 1 ? index - (pins.length - 2) / 2 : 0;
      return (places.get(from)?.y ?? 0) + spread * 112;
    });
    return levels.length ? Math.min(...levels) : 0;
  };
  const columns = [...groupBy(nodes, (node) => column.get(node.id) ?? 0)].sort(([a], [b]) => a - b);
  for (const [index, members] of columns) {
    let floor = Number.NEGATIVE_INFINITY;
    for (const { node, y } of members.map((node) => ({ node, y: level(node) })).sort((a, b) => a.y - b.y)) {
      const top = snap(Math.max(y, floor));
      places.set(node.id, { x: index * (NODE_WIDTH + COLUMN_GAP), y: top });
      floor = top + boxOf(node, specs.get(node.type)).height + ROW_GAP;
    }
  }
  return places;
}

/** The position and size of a group's frame around these nodes. */
export function frameAround(nodes: Node[], specs: Specs) {
  const { x, y, width, height } = boundsOf(nodes.map((node) => boxOf(node, specs.get(node.type))));
  return { position: { x: x - 24, y: y - 48 }, size: { width: width + 48, height: height + 72 } };
}

/** Lays every node out afresh. Groups follow their members; notes go above the flow. */
export function tidy(doc: Document, specs: Specs): Document {
  const places = arrange(doc, specs);
  const place = (node: Node) => ({ ...node, position: places.get(node.id) });
  const top = Math.min(0, ...[...places.values()].map(({ y }) => y));
  let x = 0;
  const nodes = doc.nodes.map((node) => {
    if (places.has(node.id)) return place(node);
    const spec = specs.get(node.type);
    const isFrame = spec?.shape === "group" && node.position;
    const members = isFrame ? membersOf(doc, specs, node).filter(({ id }) => places.has(id)) : [];
    if (members.length) {
      const { position, size } = frameAround(members.map(place), specs);
      return { ...node, position, config: { ...node.config, ...size } };
    }
    const { width, height } = boxOf(node, spec);
    x += width + ROW_GAP;
    return { ...node, position: { x: x - width - ROW_GAP, y: snap(top - height - 64) } };
  });
  return { ...doc, nodes };
}

/** Gives a position to each node that has none, and leaves the others where they are. */
export function withPositions(doc: Document, specs: Specs): Document {
  if (doc.nodes.every((node) => node.position)) return doc;
  const tidied = tidy(doc, specs);
  const placed = doc.nodes.filter((node) => node.position);
  if (!placed.length) return tidied;
  const nodes = doc.nodes.map((node) => {
    if (node.position) return node;
    const box = boxOf(nodeOf(tidied, node.id) ?? node, specs.get(node.type));
    const moved = { ...node, position: freePlace({ ...doc, nodes: placed }, specs, box) };
    placed.push(moved);
    return moved;
  });
  return { ...doc, nodes };
}
