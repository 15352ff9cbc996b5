import {
  Background,
  type EdgeChange,
  MiniMap,
  type NodeChange,
  Panel,
  ReactFlow,
  useReactFlow,
  useStore,
} from "@xyflow/react";
import { Map as MapIcon, Maximize, ZoomIn, ZoomOut } from "lucide-react";
import {
  type ComponentProps,
  type DragEvent,
  type ReactNode,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
} from "react";
import type { Edge } from "@/api/types";
import { edgeKey, edgeOf, labelOf, nodeOf } from "@/graph/document";
import { boxOf, HEADER_HEIGHT, NODE_WIDTH, nodeAt } from "@/graph/geometry";
import { useCommands } from "@/ui/commands";
import { CommandButton } from "@/ui/Menu";
import { usePreferences } from "@/ui/preferences";
import { type Board, FIT, soleNode, useBoard, useBoardState } from "./board";
import { type CardNode, pinOf, useElements, type WireEdge } from "./elements";
import { NodeCard } from "./NodeCard";
import { Shape } from "./Shape";
import { LooseWire, Wire } from "./Wire";
import "./canvas.css";

/** The drag type that carries a node type from the palette. */
export const NODE_TYPE = "application/x-emerald-node";

const nodeTypes = { card: NodeCard, shape: Shape };
const edgeTypes = { wire: Wire };
const MULTI_SELECT = ["Shift", "Meta", "Control"];
const PRO_OPTIONS = { hideAttribution: true };

function selection(old: ReadonlySet<string>, changes: (NodeChange | EdgeChange)[]) {
  const selects = changes.filter((change) => change.type === "select");
  if (!selects.length) return old;
  const next = new Set(old);
  for (const { id, selected } of selects) next[selected ? "add" : "delete"](id);
  return next;
}

const screenOf = (event: { clientX: number; clientY: number }) => ({ x: event.clientX, y: event.clientY });

function handlersFor(board: Board): ComponentProps<typeof ReactFlow<CardNode, WireEdge>> {
  const menu = (event: MouseEvent | React.MouseEvent, select: () => void, edge?: Edge) => {
    if (!board.editing) return;
    event.preventDefault();
    select();
    board.editing.openMenu(screenOf(event), edge);
  };
  return {
    onNodesChange: (changes) => board.store.setState(({ selected }) => ({ selected: selection(selected, changes) })),
    onEdgesChange: (changes) =>
      board.store.setState(({ selectedEdges }) => ({ selectedEdges: selection(selectedEdges, changes) })),
    onNodeClick: (_, { id }) => board.editing || board.inspect(id),
    onNodeDoubleClick: (_, { id }) => board.inspect(id),
    onPaneContextMenu: (event) => menu(event, () => board.select([])),
    onNodeContextMenu: (event, { id }) => menu(event, () => board.state.selected.has(id) || board.select([id])),
    onEdgeContextMenu: (event, { id, data }) => menu(event, () => board.select([], [id]), data?.edge),
    // A wire may be let go anywhere on a node, not only on its pin.
    onConnectEnd(event, { fromNode, fromHandle, toNode }) {
      const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
      if (!fromNode || !pointer) return;
      const point = board.toCanvas(screenOf(pointer));
      const target = nodeAt(board.state.doc, board.state.specs, point)?.id ?? toNode?.id;
      const after = { from: fromNode.id, pin: pinOf(fromHandle?.id) };
      // A click on a pin, or a wire that comes back to its own node, asks for the next node.
      if (target === fromNode.id) board.editing?.add({ after });
      else if (target) board.editing?.connect(edgeOf(after.from, after.pin, target));
      else board.editing?.add({ after, at: { x: point.x, y: point.y - HEADER_HEIGHT / 2 } });
    },
    onDragOver: (event: DragEvent) => event.dataTransfer.types.includes(NODE_TYPE) && event.preventDefault(),
    onDrop(event: DragEvent) {
      const type = event.dataTransfer.getData(NODE_TYPE);
      const key = (event.target as Element).closest(".react-flow__edge")?.getAttribute("data-id");
      const into = board.state.doc.edges.find((edge) => edgeKey(edge) === key);
      const { x, y } = board.toCanvas(screenOf(event));
      if (type) board.editing?.add(into ? { into } : { at: { x: x - NODE_WIDTH / 2, y: y - HEADER_HEIGHT / 2 } }, type);
    },
  };
}

/** Pans just enough to show the node that was asked for, also when the inspector takes its room. */
function Reveal() {
  const board = useBoard();
  const reveal = useBoardState((state) => state.reveal);
  const height = useStore((state) => state.height);
  const announced = useBoardState((state) => {
    const node = soleNode(state);
    return node ? `${labelOf(node, state.specs.get(node.type))} selected` : "";
  });
  const lastHeight = useRef(0);
  useEffect(() => {
    const view = board.flow?.getViewport();
    // What was in the middle of the canvas stays there when its height changes.
    if (view && lastHeight.current)
      void board.flow?.setViewport({ ...view, y: view.y + (height - lastHeight.current) / 2 });
    lastHeight.current = height;
  }, [board, height]);
  useEffect(() => {
    const node = nodeOf(board.state.doc, reveal?.id);
    if (!node || !board.flow || !board.element || !height || !board.state.selected.has(node.id)) return;
    const box = boxOf(node, board.state.specs.get(node.type));
    const { x, y, zoom } = board.flow.getViewport();
    const fit = (pan: number, start: number, size: number, room: number) =>
      Math.max(56 - start * zoom, Math.min(pan, room - 64 - (start + size) * zoom));
    void board.flow.setViewport({
      zoom,
      x: fit(x, box.x, box.width, board.element.clientWidth),
      y: fit(y, box.y, box.height, height),
    });
  }, [board, reveal, height]);
  return (
    <p aria-live="polite" className="sr-only">
      {announced}
    </p>
  );
}

function ViewControls() {
  const board = useBoard();
  const flow = useReactFlow();
  const minimap = usePreferences((preferences) => preferences.minimap);
  const roomy = useStore((state) => state.height > 560 && state.width > 560);
  const commands = useMemo(
    () => ({
      zoomIn: { label: "Zoom in", group: "View", icon: ZoomIn, keys: ["+", "="], run: () => void flow.zoomIn() },
      zoomOut: { label: "Zoom out", group: "View", icon: ZoomOut, keys: ["-"], run: () => void flow.zoomOut() },
      fit: { label: "Fit to view", group: "View", icon: Maximize, keys: ["f"], run: board.fit },
      minimap: {
        label: "Minimap",
        group: "View",
        icon: MapIcon,
        keys: ["m"],
        run: () => usePreferences.setState((old) => ({ minimap: !old.minimap })),
      },
    }),
    [board, flow],
  );
  useCommands(commands);
  useLayoutEffect(() => {
    board.flow = flow;
  }, [board, flow]);
  return (
    <>
      <Panel position="bottom-left" className="card m-3! flex p-0.5">
        {Object.values(commands).map((command) => (
          <CommandButton small key={command.label} command={command} />
        ))}
      </Panel>
      {minimap && roomy && (
        <MiniMap
          pannable
          zoomable
          ariaLabel="Minimap"
          nodeBorderRadius={10}
          nodeClassName={shapeClass}
          style={MINIMAP_SIZE}
          className="card m-3! overflow-hidden"
        />
      )}
    </>
  );
}

const MINIMAP_SIZE = { width: 160, height: 96 };
const shapeClass = ({ type }: { type?: string }) => (type === "shape" ? "opacity-30" : "");

/** The graph of the surrounding board. Children float above it. */
export function Canvas({ children }: { children?: ReactNode }) {
  const board = useBoard();
  const { nodes, edges } = useElements();
  const handlers = useMemo(() => handlersFor(board), [board]);
  const startsFilled = useMemo(() => board.state.doc.nodes.length > 0, [board]);
  return (
    <section
      aria-label="Canvas"
      tabIndex={-1}
      className="relative min-h-0 min-w-0 flex-1 outline-none"
      ref={(element) => {
        board.element = element;
      }}
      onPointerMove={(event) => {
        board.pointer = screenOf(event);
      }}
      onPointerLeave={() => {
        board.pointer = undefined;
      }}
    >
      <ReactFlow
        {...handlers}
        nodes={nodes}
        edges={edges}
        nodeTypes={nodeTypes}
        edgeTypes={edgeTypes}
        connectionLineComponent={LooseWire}
        fitView={startsFilled}
        fitViewOptions={FIT}
        minZoom={0.1}
        maxZoom={1.75}
        panOnScroll
        zoomOnDoubleClick={false}
        nodesDraggable={false}
        nodesConnectable={Boolean(board.editing)}
        connectOnClick={false}
        connectionDragThreshold={0}
        elevateNodesOnSelect={false}
        // The keys are the editor's commands.
        disableKeyboardA11y
        nodesFocusable={false}
        edgesFocusable={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        multiSelectionKeyCode={MULTI_SELECT}
        proOptions={PRO_OPTIONS}
      >
        <Background gap={16} size={1.2} color="var(--color-line-strong)" />
        <ViewControls />
        <Reveal />
        <EndOfDrag />
      </ReactFlow>
      {children}
    </section>
  );
}

/** Drops the drag's offset in the very frame in which React Flow takes up the new positions. */
function EndOfDrag() {
  const board = useBoard();
  const nodes = useStore((state) => state.nodes);
  useLayoutEffect(() => {
    if (nodes) board.drag.settle();
  }, [board, nodes]);
  return null;
}
