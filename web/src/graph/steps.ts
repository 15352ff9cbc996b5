import type { Edge, Run, RunSummary, Step } from "@/api/types";
import { groupBy } from "./document";

/** The pass to show of each loop, by the loop's node id. */
export type PassChoice = Readonly<Record<string, number>>;

export const isActive = ({ status }: Pick<RunSummary | Step, "status">) =>
  status === "queued" || status === "running" || status === "waiting";

/** The chosen pass; else the one that failed, or the latest. */
export function shownPass(loop: Step, choice: PassChoice) {
  const { total = 0, done = 0, failed } = loop.passes ?? {};
  const latest = isActive(loop) ? done : done - 1;
  return Math.max(0, Math.min(choice[loop.node] ?? failed ?? latest, total - 1));
}

export interface ShownStep {
  step: Step;
  depth: number;
}

/** The steps to show, in order: those at the top level, each loop followed by one of its passes. */
export async function shownSteps(
  run: Run,
  choice: PassChoice,
  fetchPass: (loop: number, pass: number) => Promise<Step[]>,
) {
  const children = groupBy(run.steps, (step) => step.parent);
  const shown: ShownStep[] = [];
  const visit = async (steps: Step[], depth: number) => {
    for (const step of steps) {
      shown.push({ step, depth });
      let inner = children.get(step.id) ?? [];
      if (step.passes?.total) {
        const pass = shownPass(step, choice);
        inner = run.steps_omitted ? await fetchPass(step.id, pass) : inner.filter((child) => child.pass === pass);
      }
      await visit(inner, depth + 1);
    }
  };
  await visit(children.get(undefined) ?? [], 0);
  return shown;
}

/** Whether the run went along this edge. A loop's body is entered before the loop takes any pin. */
export function isTaken(edge: Edge, source: Step | undefined, target: Step | undefined) {
  if (!source) return false;
  if (source.passes && target?.parent === source.id) return true;
  return edge.pin ? (source.pins?.includes(edge.pin) ?? false) : source.status === "completed";
}

/** A step's status as people say it. */
export function phaseOf(step: Step) {
  if (step.status === "waiting" && step.wait?.reason === "retry") return "retrying";
  if (step.status === "waiting" && (step.wait?.reason === "loop" || step.wait?.reason === "tools")) return "running";
  return step.status;
}
