import {
  type ConnectionLineComponentProps,
  EdgeLabelRenderer,
  type EdgeProps,
  getBezierPath,
  Position as Side,
} from "@xyflow/react";
import { Plus, Trash2 } from "lucide-react";
import { memo, useCallback, useMemo, useState } from "react";
import type { Edge } from "@/api/types";
import { refusal } from "@/graph/connections";
import { ERROR_PIN, edgeOf } from "@/graph/document";
import { nodeAt } from "@/graph/geometry";
import { isActive, isTaken } from "@/graph/steps";
import { IconButton } from "@/ui/Button";
import { type BoardState, useBoard, useBoardState } from "./board";
import { STILL } from "./drag";
import { pinOf, type WireEdge } from "./elements";

function stateOf({ diff, steps, edgeProblems }: BoardState, key: string, edge: Edge) {
  if (diff) return diff.edges.get(key);
  if (edgeProblems.has(key)) return "invalid";
  const source = steps.get(edge.from);
  if (isTaken(edge, source, steps.get(edge.to))) return "taken";
  return source && !isActive(source) ? "skipped" : undefined;
}

export const Wire = memo(function Wire({ id, data, source, target, selected, ...ends }: EdgeProps<WireEdge>) {
  const { editing, drag } = useBoard();
  const edge = data?.edge as Edge;
  const state = useBoardState((board) => stateOf(board, id, edge));
  const problem = useBoardState((board) => board.edgeProblems.get(id));
  const [hovered, setHovered] = useState(false);
  const { sourceX, sourceY, sourcePosition, targetX, targetY, targetPosition } = ends;
  const curve = useCallback(
    (from = STILL, to = STILL) =>
      getBezierPath({
        sourceX: sourceX + from.x,
        sourceY: sourceY + from.y,
        sourcePosition,
        targetX: targetX + to.x,
        targetY: targetY + to.y,
        targetPosition,
      }),
    [sourceX, sourceY, sourcePosition, targetX, targetY, targetPosition],
  );
  const [path, x, y] = curve();
  // While a node at either end is dragged, the line follows it without a render.
  const follow = useCallback(
    (line: SVGPathElement) => {
      const redraw = () => line.setAttribute("d", curve(drag.offsetOf(source), drag.offsetOf(target))[0]);
      const stops = [drag.subscribe(source, redraw), drag.subscribe(target, redraw)];
      redraw();
      return () => {
        for (const stop of stops) stop();
      };
    },
    [drag, curve, source, target],
  );
  return (
    <g onPointerEnter={(event) => setHovered(!event.buttons)} onPointerLeave={() => setHovered(false)}>
      {problem && <title>{problem}</title>}
      <path ref={follow} className="wire" data-state={state} data-error={edge.pin === ERROR_PIN || undefined} />
      <path d={path} fill="none" stroke="transparent" strokeWidth={20} />
      {editing && (hovered || selected) && (
        <EdgeLabelRenderer>
          <div
            className="card nopan pointer-events-auto absolute z-10 flex"
            style={{ translate: `calc(${x}px - 50%) calc(${y}px - 50%)` }}
          >
            <IconButton small icon={Plus} label="Insert a node here" onClick={() => editing.add({ into: edge })} />
            <IconButton small icon={Trash2} label="Remove this connection" onClick={() => editing.disconnect(id)} />
          </div>
        </EdgeLabelRenderer>
      )}
    </g>
  );
});

/** The wire being dragged. Over a node that it cannot join, it says why. */
export function LooseWire({
  fromNode,
  fromHandle,
  fromX,
  fromY,
  fromPosition,
  toX,
  toY,
  toNode,
}: ConnectionLineComponentProps) {
  const { doc, specs } = useBoard().state;
  const target = nodeAt(doc, specs, { x: toX, y: toY })?.id ?? toNode?.id;
  const from = fromNode.id;
  const reason = useMemo(
    () => (target && target !== from ? refusal(doc, specs, edgeOf(from, pinOf(fromHandle.id), target)) : undefined),
    [doc, specs, from, fromHandle.id, target],
  );
  const [path] = getBezierPath({
    sourceX: fromX,
    sourceY: fromY,
    sourcePosition: fromPosition,
    targetX: toX,
    targetY: toY,
    targetPosition: Side.Left,
  });
  return (
    <>
      <path d={path} className="wire" data-state={reason ? "invalid" : target && "taken"} />
      {reason && (
        <foreignObject x={toX + 12} y={toY + 16} width={260} height={120}>
          <p role="alert" className="floating w-fit border-danger/40 px-2.5 py-1.5 text-danger text-xs">
            {reason}
          </p>
        </foreignObject>
      )}
    </>
  );
}
