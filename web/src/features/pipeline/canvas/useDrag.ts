import { type PointerEvent, useCallback } from "react";
import { carried, snap } from "@/graph/geometry";
import { type Board, useBoard } from "./board";
import { track } from "./drag";

/** A ref for the element that moves while this node is dragged. It moves without a render. */
export function useCarried(id: string) {
  const { drag } = useBoard();
  return useCallback(
    (element: HTMLElement) =>
      drag.subscribe(id, () => {
        const { x, y } = drag.offsetOf(id);
        element.style.translate = x || y ? `${x}px ${y}px` : "";
      }),
    [drag, id],
  );
}

/** Drags a node, with the rest of the selection if it is part of it. The whole drag is one edit. */
export function startDrag(board: Board, id: string, event: PointerEvent) {
  const onControl = (event.target as Element).closest("button, a, input, .react-flow__handle");
  if (!board.editing || event.button !== 0 || onControl) return;
  const origin = board.toCanvas({ x: event.clientX, y: event.clientY });
  let ids: ReadonlySet<string> | undefined;
  track(event, {
    move(screen) {
      if (!ids && !board.state.selected.has(id)) board.select([id]);
      ids ??= carried(board.state.doc, board.state.specs, board.state.selected);
      const { x, y } = board.toCanvas(screen);
      board.drag.move(ids, { x: snap(x - origin.x), y: snap(y - origin.y) });
    },
    end(completed) {
      board.drag.release();
      if (ids && completed) board.editing?.move(ids, board.drag.offsetOf(id));
      else board.drag.settle();
    },
  });
}
