import type { Step } from "@/api/types";
import { phaseOf } from "@/graph/steps";
import { clockTime, dateTime, duration, plural } from "@/ui/format";
import { STATUSES } from "@/ui/Status";

const WAITING_FOR: Record<string, string> = { callback: "a callback", approval: "approval", run: "its sub-pipeline" };

const moment = (time: string) => (Date.parse(time) - Date.now() < 12 * 3_600_000 ? clockTime(time) : dateTime(time));

/** How a step stands, in a few words. */
export function stepSummary(step: Step, callsTools = false) {
  const { wait, status } = step;
  const passes = callsTools ? undefined : step.passes;
  const phase = phaseOf(step);
  if (status === "failed") return step.error || "Failed";
  if (phase === "retrying") return wait?.until ? `Retrying at ${moment(wait.until)}` : "Retrying";
  if (phase === "waiting") {
    const what = WAITING_FOR[wait?.reason ?? ""];
    return what ? `Waiting for ${what}` : wait?.until ? `Waiting until ${moment(wait.until)}` : "Waiting";
  }
  if (phase === "running" && passes)
    return `${passes.done.toLocaleString("en")} of ${passes.total.toLocaleString("en")} passes`;
  if (status !== "completed") return STATUSES[phase].label;
  if (step.reused) return "Reused";
  if (callsTools && step.passes?.total)
    return `${plural(step.passes.total, "tool call")} · ${duration(step.duration_ms ?? 0)}`;
  const count = passes
    ? `${passes.done.toLocaleString("en")} ${passes.done === 1 ? "pass" : "passes"}`
    : step.attempt > 1 && plural(step.attempt, "attempt");
  return [count, duration(step.duration_ms ?? 0)].filter(Boolean).join(" · ");
}
