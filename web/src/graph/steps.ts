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

/** The steps to show, in order: those at the top level, each loop followed by one of its passes, and each of `agents` by all its tool calls. */
export async function shownSteps(
  run: Run,
  choice: PassChoice,
  agents: string[],
  fetchPass: (loop: number, pass: number) => Promise<Step[]>,
) {
  const children = groupBy(run.steps, (step) => step.parent);
  const shown: ShownStep[] = [];
  const visit = async (steps: Step[], depth: number) => {
    for (const step of steps) {
      shown.push({ step, depth });
      let inner = children.get(step.id) ?? [];
      if (step.passes?.total && !agents.includes(step.node)) {
        const pass = shownPass(step, choice);
        inner = run.steps_omitted ? await fetchPass(step.id, pass) : inner.filter((child) => child.pass === pass);
      }
      await visit(inner, depth + 1);
    }
  };
  await visit(children.get(undefined) ?? [], 0);
  return shown;
}

/** The step that stands for each node. Of a tool's several calls that is the chosen one, else the latest. */
export function stepsByNode(shown: ShownStep[], choice: PassChoice) {
  const steps = shown.map(({ step }) => step).filter((step) => !step.name);
  const nodes = new Map<number | undefined, string>(steps.map((step) => [step.id, step.node]));
  const chosen = steps.filter((step) => step.pass !== undefined && choice[nodes.get(step.parent) ?? ""] === step.pass);
  return new Map([...steps, ...chosen].map((step) => [step.node, step]));
}

/** Whether the run went along this edge. A loop's body and an agent's tools are entered without a pin being taken. */
export function isTaken(edge: Edge, source: Step | undefined, target: Step | undefined) {
  if (!source) return false;
  if (target?.parent === source.id) return true;
  return edge.pin ? (source.pins?.includes(edge.pin) ?? false) : source.status === "completed";
}

/** A step's status as people say it. */
export function phaseOf(step: Step) {
  if (step.status === "waiting" && step.wait?.reason === "retry") return "retrying";
  if (step.status === "waiting" && (step.wait?.reason === "loop" || step.wait?.reason === "tools")) return "running";
  return step.status;
}
