import { Handle, type NodeProps, Position as Side } from "@xyflow/react";
import clsx from "clsx";
import { CircleAlert, Pin as PinIcon, Settings2, TriangleAlert } from "lucide-react";
import { type CSSProperties, memo } from "react";
import type { Node, NodeSpec, Pin, Problem, Step } from "@/api/types";
import { canFail, ERROR_PIN, labelOf, nodeOf, takesInput } from "@/graph/document";
import { HEADER_HEIGHT, pinRows } from "@/graph/geometry";
import { phaseOf } from "@/graph/steps";
import { NodeIcon } from "@/ui/NodeIcon";
import { StatusIcon } from "@/ui/Status";
import { stepSummary } from "../run/summary";
import { useBoard, useBoardState } from "./board";
import { type CardNode, ERROR_PIN_INSET, handleOf, pinTop } from "./elements";
import { startDrag, useCarried } from "./useDrag";

const MARKS = { added: "text-accent", removed: "text-danger", changed: "text-warn" };

function Handles({ pins, spec, connectable }: { pins: Pin[]; spec?: NodeSpec; connectable: boolean }) {
  const tint = (colour?: string) => ({ "--pin": colour || undefined }) as CSSProperties;
  return (
    <>
      <Handle
        id="in"
        type="target"
        position={Side.Left}
        isConnectable={connectable && takesInput(spec)}
        isConnectableStart={false}
        className={clsx(!takesInput(spec) && "invisible")}
        style={{ top: HEADER_HEIGHT / 2 }}
      />
      {pins.map((pin, index) => (
        <Handle
          key={pin.id}
          id={handleOf(pin.id)}
          type="source"
          position={Side.Right}
          title={pin.label}
          isConnectable={connectable}
          style={{ top: pinTop(pins, index), ...tint(pin.color) }}
        />
      ))}
      {canFail(spec) && (
        <Handle
          id={handleOf(ERROR_PIN)}
          type="source"
          position={Side.Bottom}
          title="On failure"
          isConnectable={connectable}
          className="opacity-0 group-hover:opacity-100 group-data-catches:opacity-100 in-[.selected]:opacity-100"
          style={{ left: `calc(100% - ${ERROR_PIN_INSET}px)`, ...tint("var(--color-danger)") }}
        />
      )}
    </>
  );
}

function subtitleOf(node: Node, spec: NodeSpec | undefined, problem: Problem | undefined, step: Step | undefined) {
  if (problem?.severity === "error") return { text: problem.message, colour: "text-danger" };
  if (step)
    return {
      text: stepSummary(step, Boolean(spec?.tool_pin)),
      colour: step.status === "failed" ? "text-danger" : "text-muted",
    };
  if (problem) return { text: problem.message, colour: "text-warn" };
  const kind = node.label && node.label !== spec?.label ? (spec?.label ?? node.type) : node.id;
  return { text: node.disabled ? "Disabled" : kind, colour: "text-muted" };
}

const Face = memo(function Face({ node, pins }: { node: Node; pins: Pin[] }) {
  const board = useBoard();
  const spec = useBoardState((state) => state.specs.get(node.type));
  const step = useBoardState((state) => state.steps.get(node.id));
  const problems = useBoardState((state) => state.problems.get(node.id));
  const mark = useBoardState((state) => state.diff?.nodes.get(node.id));
  const problem = problems?.find(({ severity }) => severity === "error") ?? problems?.[0];
  const { text, colour } = mark
    ? { text: mark, colour: `${MARKS[mark]} capitalize` }
    : subtitleOf(node, spec, problem, step);
  const { total = 0, done = 0 } = (!spec?.tool_pin && step?.passes) || {};
  return (
    <>
      <header className="relative flex items-center gap-2.5 px-3" style={{ height: HEADER_HEIGHT }}>
        <NodeIcon spec={spec} />
        <div className="min-w-0 flex-1">
          <p className={clsx("truncate font-medium leading-4.5", node.disabled && "line-through")}>
            {labelOf(node, spec)}
          </p>
          <p title={text} className={clsx("truncate text-[11px] leading-4", colour)}>
            {text}
          </p>
        </div>
        {total > 0 && (
          <div
            className="absolute bottom-0 left-0 h-0.5 bg-accent-bright"
            style={{ width: `${(100 * done) / total}%` }}
          />
        )}
      </header>
      <div className="absolute -top-2.5 right-2 flex gap-1 *:grid *:size-5 *:place-items-center *:rounded-full *:border *:bg-raised [&_.lucide]:size-3.5">
        {board.editing && (
          <button
            type="button"
            tabIndex={-1}
            aria-label="Open"
            title="Open (Enter)"
            className="invisible text-muted hover:text-ink group-hover:visible"
            onClick={() => board.inspect(node.id)}
          >
            <Settings2 />
          </button>
        )}
        {node.pinned && board.editing && (
          <span title="Output is pinned">
            <PinIcon className="text-violet" />
          </span>
        )}
        {problem && (
          <span title={problems?.map(({ message }) => message).join("\n")}>
            {problem.severity === "error" ? (
              <CircleAlert className="text-danger" />
            ) : (
              <TriangleAlert className="text-warn" />
            )}
          </span>
        )}
        {step && (
          <span>
            <StatusIcon status={phaseOf(step)} />
          </span>
        )}
      </div>
      {pinRows(pins).length > 0 && (
        <ul className="border-t pt-px">
          {pins.map((pin) => (
            <li
              key={pin.id}
              className={clsx(
                "truncate px-3 text-right text-xs leading-6",
                step?.pins?.includes(pin.id) ? "font-medium text-accent" : "text-muted",
              )}
            >
              {pin.label}
            </li>
          ))}
        </ul>
      )}
      <Handles pins={pins} spec={spec} connectable={Boolean(board.editing)} />
    </>
  );
});

export const NodeCard = memo(function NodeCard({ id, data }: NodeProps<CardNode>) {
  const board = useBoard();
  const node = useBoardState((state) => nodeOf(state.doc, id));
  const label = useBoardState((state) => node && labelOf(node, state.specs.get(node.type)));
  const state = useBoardState(({ diff, steps, problems }) => {
    const step = steps.get(id);
    const invalid = problems.get(id)?.some(({ severity }) => severity === "error");
    return diff?.nodes.get(id) ?? (invalid ? "invalid" : step && phaseOf(step));
  });
  const carried = useCarried(id);
  if (!node) return null;
  return (
    <article
      ref={carried}
      aria-label={label}
      data-state={state}
      data-catches={data.catches || undefined}
      data-disabled={node.disabled || undefined}
      className={clsx(
        "node-card group pointer-events-auto relative size-full touch-none rounded-xl bg-raised",
        board.editing ? "nopan cursor-grab" : "cursor-pointer",
      )}
      onPointerDown={(event) => startDrag(board, id, event)}
    >
      <Face node={node} pins={data.pins} />
    </article>
  );
});
