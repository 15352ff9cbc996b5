import type { NodeProps } from "@xyflow/react";
import clsx from "clsx";
import { lazy, memo, type PointerEvent, Suspense, useState } from "react";
import { labelOf, nodeOf } from "@/graph/document";
import { snap } from "@/graph/geometry";
import { useBoard, useBoardState } from "./board";
import { track } from "./drag";
import { startDrag, useCarried } from "./useDrag";

const Markdown = memo(lazy(() => import("@/ui/Markdown")));

/** A note, or a group's frame. A group is held by its title, so the canvas inside it stays usable. */
export const Shape = memo(function Shape({ id, width = 0, height = 0, selected }: NodeProps) {
  const board = useBoard();
  const node = useBoardState((state) => nodeOf(state.doc, id));
  const spec = useBoardState((state) => state.specs.get(node?.type ?? ""));
  const mark = useBoardState((state) => state.diff?.nodes.get(id));
  const carried = useCarried(id);
  const [resized, setResized] = useState<{ width: number; height: number }>();
  if (!node || !spec) return null;

  const startResize = (event: PointerEvent) => {
    event.stopPropagation();
    let size = { width, height };
    track(event, {
      move(screen) {
        const corner = board.toCanvas(screen);
        size = {
          width: Math.max(120, snap(corner.x - (node.position?.x ?? 0))),
          height: Math.max(64, snap(corner.y - (node.position?.y ?? 0))),
        };
        setResized(size);
      },
      end(completed) {
        if (completed) board.editing?.resize(id, size);
        setResized(undefined);
      },
    });
  };

  const isNote = spec.shape === "note";
  const colour = String(node.config?.color || spec.defaults.color || spec.color);
  const grip = clsx("pointer-events-auto touch-none", board.editing && "nopan cursor-grab");
  return (
    <article
      ref={carried}
      aria-label={labelOf(node, spec)}
      data-state={mark}
      className={clsx("group relative rounded-xl border", selected && "outline-[1.5px] outline-ink", isNote && grip)}
      style={{
        width,
        height,
        ...resized,

        background: `color-mix(in srgb, ${colour} ${isNote ? "13%, var(--color-surface)" : "6%, transparent"})`,
        borderColor: `color-mix(in srgb, ${colour} 40%, transparent)`,
      }}
      onPointerDown={(event) => startDrag(board, id, event)}
    >
      {isNote ? (
        <div className="size-full overflow-hidden p-3.5">
          <Suspense>
            <Markdown text={String(node.config?.text || "*Double-click to write a note.*")} />
          </Suspense>
        </div>
      ) : (
        <p className={clsx("truncate px-3.5 py-2 font-semibold", grip)}>{labelOf(node, spec)}</p>
      )}
      {mark && <span className="absolute top-2 right-3 text-muted text-xs capitalize">{mark}</span>}
      {board.editing && (
        <div
          title="Resize"
          className="nopan pointer-events-auto absolute right-1 bottom-1 size-3 cursor-nwse-resize touch-none rounded-br-lg border-wire border-r-2 border-b-2"
          onPointerDown={startResize}
        />
      )}
    </article>
  );
});
