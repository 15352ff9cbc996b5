import { type Edge as FlowEdge, type Node as FlowNode, Position as Side } from "@xyflow/react";
import { useMemo, useRef } from "react";
import { equal } from "@/api/json";
import type { Edge, Node, NodeSpec, Pin } from "@/api/types";
import { canFail, drawnPins, ERROR_PIN, edgeKey, groupBy, nameOf, pinsOf } from "@/graph/document";
import { boxOf, HEADER_HEIGHT, PIN_HEIGHT, pinRows } from "@/graph/geometry";
import { useBoardState } from "./board";

export type CardNode = FlowNode<{ pins: Pin[]; catches: boolean }>;
export type WireEdge = FlowEdge<{ edge: Edge }>;

export const handleOf = (pin = "") => `pin:${pin}`;
export const pinOf = (handle: string | null | undefined) => handle?.slice("pin:".length) || undefined;

export const pinTop = (pins: Pin[], index: number) =>
  pinRows(pins).length ? HEADER_HEIGHT + (index + 0.5) * PIN_HEIGHT + 2 : HEADER_HEIGHT / 2;

export const ERROR_PIN_INSET = 32;
const HANDLE = 10;

/** Sizes and handles are given, not measured, so edges are right from the first frame. */
function toFlowNode(node: Node, spec: NodeSpec | undefined, outgoing: Edge[], selected: boolean): CardNode {
  const pins = drawnPins(node, spec, outgoing);
  const { x, y, width, height } = boxOf(node, spec, pins);
  const handle = (type: "source" | "target", id: string, position: Side, left: number, top: number) => ({
    type,
    id,
    position,
    x: left - HANDLE / 2,
    y: top - HANDLE / 2,
    width: HANDLE,
    height: HANDLE,
  });
  const handles = [
    handle("target", "in", Side.Left, 0, HEADER_HEIGHT / 2),
    ...pins.map((pin, index) => handle("source", handleOf(pin.id), Side.Right, width, pinTop(pins, index))),
    ...(canFail(spec) ? [handle("source", handleOf(ERROR_PIN), Side.Bottom, width - ERROR_PIN_INSET, height)] : []),
  ];
  return {
    id: node.id,
    type: spec?.shape ? "shape" : "card",
    position: { x, y },
    width,
    height,
    measured: { width, height },
    handles,
    selected,
    zIndex: spec?.shape === "group" ? -2 : spec?.shape ? -1 : 0,
    // The card inside takes the pointer, since it leaves this wrapper behind while it is dragged.
    style: { pointerEvents: "none" },
    data: { pins, catches: outgoing.some((edge) => edge.pin === ERROR_PIN) },
  };
}

/** Keeps the previous object of each item that has not changed, so React Flow redraws only the rest. */
function useStable<T extends { id: string }>(items: T[]) {
  const previous = useRef(new Map<string, T>());
  return useMemo(() => {
    const stable = items.map((item) => {
      const old = previous.current.get(item.id);
      return old && equal(old, item) ? old : item;
    });
    previous.current = new Map(stable.map((item) => [item.id, item]));
    return [...previous.current.values()];
  }, [items]);
}

export function useElements() {
  const doc = useBoardState((state) => state.doc);
  const specs = useBoardState((state) => state.specs);
  const selected = useBoardState((state) => state.selected);
  const selectedEdges = useBoardState((state) => state.selectedEdges);

  const nodes = useMemo(() => {
    const outgoing = groupBy(doc.edges, (edge) => edge.from);
    return doc.nodes.map((node) => {
      return toFlowNode(node, specs.get(node.type), outgoing.get(node.id) ?? [], selected.has(node.id));
    });
  }, [doc, specs, selected]);

  const edges = useMemo(() => {
    const pinLabels = new Map(doc.nodes.map((node) => [node.id, pinsOf(node, specs.get(node.type))]));
    return doc.edges.map((edge): WireEdge => {
      const pin = edge.pin && (pinLabels.get(edge.from)?.find(({ id }) => id === edge.pin)?.label ?? edge.pin);
      return {
        id: edgeKey(edge),
        type: "wire",
        source: edge.from,
        sourceHandle: handleOf(edge.pin),
        target: edge.to,
        targetHandle: "in",
        selected: selectedEdges.has(edgeKey(edge)),
        ariaLabel: `${nameOf(doc, specs, edge.from)}${pin ? ` (${pin})` : ""} to ${nameOf(doc, specs, edge.to)}`,
        data: { edge },
      };
    });
  }, [doc, specs, selectedEdges]);

  return { nodes: useStable(nodes), edges: useStable(edges) };
}
