import { useQuery } from "@tanstack/react-query";
import { LogOut } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { isObject, printJson } from "@/api/json";
import { queries } from "@/api/queries";
import type { Node, Step } from "@/api/types";
import { hasTemplate } from "@/graph/references";
import { isActive, phaseOf } from "@/graph/steps";
import { clockTime, dateTime, duration } from "@/ui/format";
import { Copyable } from "@/ui/inputs";
import { STATUSES } from "@/ui/Status";
import { Awaiting, Empty, Notice } from "@/ui/states";
import { useBoard, useBoardState } from "../canvas/board";
import { DataBrowser } from "../data/DataBrowser";
import { stepSummary } from "../run/summary";

/** The node's step in the run on show, and the query for its data. */
export function useStep(node: Node) {
  const run = useBoardState((state) => state.run?.id);
  const step = useBoardState((state) => state.steps.get(node.id));
  const query = useQuery({ ...queries.step(run ?? "", step ?? ({} as Step)), enabled: Boolean(run && step) });
  return { run, step, query };
}

function NotRun({ action }: { action?: ReactNode }) {
  return (
    <Empty compact icon={LogOut} title="This node has not run" action={action}>
      {action ? "Run it to see what it gives." : "The run did not get this far."}
    </Empty>
  );
}

export function StepOutput({ node, action }: { node: Node; action?: ReactNode }) {
  const { run, step, query } = useStep(node);
  if (!step) return <NotRun action={action} />;
  const { icon } = STATUSES[phaseOf(step)];
  if (step.status === "skipped")
    return (
      <Empty compact icon={icon} title="Skipped">
        {node.join === "all" ? "It runs only when all its inputs are taken." : "The run took another way."}
      </Empty>
    );
  if (!query.data) return <Awaiting queries={[query]} />;
  const { error, output, wait, attempts } = query.data;
  if (isActive(step)) {
    const next = step.wait?.reason === "approval" && (
      <Link href="/approvals" className="link">
        Answer in the inbox
      </Link>
    );
    return (
      <Empty
        compact
        icon={icon}
        title={stepSummary(step)}
        action={next || (wait?.url && <Copyable text={wait.url} label="the link" />)}
      >
        {attempts?.length
          ? `Attempt ${attempts.length} failed: ${attempts.at(-1)?.error}`
          : wait?.url && !next
            ? "A POST to this link ends the wait. Its body becomes the answer."
            : "The output appears here when the step ends."}
      </Empty>
    );
  }
  return (
    <>
      {error && (
        <section aria-label="Error" tabIndex={0} className="mx-3 mt-3 max-h-2/3 shrink-0 overflow-y-auto">
          <Notice tone="danger" className="text-xs">
            {error}
          </Notice>
        </section>
      )}
      {output != null ? (
        <DataBrowser value={output} run={run} />
      ) : (
        !error && (
          <Empty compact icon={icon} title="No output">
            {stepSummary(step)}
          </Empty>
        )
      )}
    </>
  );
}

function Entries({ title, entries }: { title: string; entries: [name: string, text: string][] }) {
  if (!entries.length) return null;
  return (
    <section aria-label={title}>
      <h4 className="mb-1 font-medium">{title}</h4>
      <dl className="grid grid-cols-[fit-content(40%)_1fr] gap-x-3 gap-y-1">
        {entries.map(([name, text], index) => (
          <div key={String(index)} className="contents">
            <dt className="break-words text-muted">{name}</dt>
            <dd className="min-w-0 whitespace-pre-wrap break-words font-mono">
              {text.length > 5000 ? `${text.slice(0, 5000)}…` : text}
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

/** A step's times, rendered config, attempts and logs. */
export function StepDetails({ node }: { node: Node }) {
  const { step, query } = useStep(node);
  const { editing } = useBoard();
  if (!step) return <NotRun />;
  if (!query.data) return <Awaiting queries={[query]} />;
  const { config, attempts = [], logs = [], started_at, duration_ms, ended_at, child_run, attempt } = query.data;
  const facts = [
    started_at && `Started ${dateTime(started_at)}`,
    ended_at && `took ${duration(duration_ms ?? 0)}`,
    attempt > 1 && `attempt ${attempt}`,
  ];
  // A config without templates is not recorded again. On a run's own revision it is the node's.
  const settings = Object.entries(
    isObject(config) ? config : (!editing && !hasTemplate(node.config) && node.config) || {},
  );
  return (
    <div tabIndex={0} className="space-y-3.5 overflow-y-auto p-3 text-xs">
      <p className="text-muted">{facts.filter(Boolean).join(", ") || stepSummary(step)}</p>
      {child_run && (
        <Link href={`/runs/${child_run}`} className="link block">
          Open the run that this step started
        </Link>
      )}
      <Entries
        title="Rendered config"
        entries={settings.map(([name, value]) => [name, typeof value === "string" ? value : printJson(value, 2)])}
      />
      <Entries title="Failed attempts" entries={attempts.map(({ at, error }) => [clockTime(at), error])} />
      <Entries title="Logs" entries={logs.map(({ at, message }) => [clockTime(at), message])} />
    </div>
  );
}
