import clsx from "clsx";
import type { Run } from "@/api/types";
import { nameOf } from "@/graph/document";
import { isActive, phaseOf, type ShownStep } from "@/graph/steps";
import { duration } from "@/ui/format";
import { STATUSES, StatusIcon } from "@/ui/Status";
import { useBoard, useBoardState } from "../canvas/board";
import { PassPicker } from "./PassPicker";

function Row({ step, depth, start, span }: ShownStep & { start: number; span: number }) {
  const board = useBoard();
  const name = useBoardState(({ doc, specs }) => step.name || nameOf(doc, specs, step.node));
  const selected = useBoardState(
    (state) => state.selected.has(step.node) && state.steps.get(step.node)?.id === step.id,
  );
  const phase = phaseOf(step);
  const from = step.started_at ? Math.max(0, Date.parse(step.started_at) - start) : 0;
  const length = isActive(step) ? span - from : (step.duration_ms ?? 0);
  const timed = step.status !== "skipped" && !step.reused;
  return (
    <li style={{ paddingLeft: depth * 14 }}>
      <button
        type="button"
        aria-current={selected || undefined}
        className="option w-full text-left hover:bg-hover aria-[current]:bg-hover"
        onClick={() => board.inspectStep(step)}
      >
        <StatusIcon status={phase} />
        <span className={clsx("min-w-0 flex-1 truncate", !timed && "text-muted")}>{name}</span>
        <span className="text-muted text-xs tabular-nums">
          {step.reused ? "Reused" : timed && !isActive(step) ? duration(length) : STATUSES[phase].label}
        </span>
        <span className="relative h-1.5 w-14 shrink-0 overflow-hidden rounded-full bg-line">
          {timed && (
            <span
              className={clsx("absolute h-full min-w-1 rounded-full bg-current", STATUSES[phase].text)}
              style={{ left: `min(${(100 * from) / span}%, 100% - 4px)`, width: `${(100 * length) / span}%` }}
            />
          )}
        </span>
      </button>
      {step.passes && (
        <div className="pl-6">
          <PassPicker loop={step} />
        </div>
      )}
    </li>
  );
}

export function Timeline({ run }: { run: Run }) {
  const timeline = useBoardState((state) => state.timeline);
  const start = Date.parse(run.created_at);
  const span = Math.max(1, (run.ended_at ? Date.parse(run.ended_at) : Date.now()) - start);
  if (!timeline.length) return <p className="p-3 text-muted">No step has started yet.</p>;
  return (
    <ol aria-label="Timeline" className="min-h-0 flex-1 overflow-y-auto p-1.5">
      {timeline.map((shown) => (
        <Row key={shown.step.id} {...shown} start={start} span={span} />
      ))}
    </ol>
  );
}
