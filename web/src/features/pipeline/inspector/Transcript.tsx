import { useQuery } from "@tanstack/react-query";
import { ChevronRight, MessagesSquare } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/api";
import { isObject, printJson } from "@/api/json";
import type { Node } from "@/api/types";
import { phaseOf } from "@/graph/steps";
import { plural } from "@/ui/format";
import { Badge, StatusIcon } from "@/ui/Status";
import { Awaiting, Empty, Notice } from "@/ui/states";
import { useBoardState } from "../canvas/board";
import { useStep } from "./step";

interface Call {
  name: string;
  arguments: unknown;
  /** Counted from the round's first. Without it, the call has its result or error at once. */
  pass?: number;
  result?: unknown;
  error?: string;
  blocked?: boolean;
}

/** What a plugin's hook did to the step. */
interface Effect {
  plugin: string;
  stage: string;
  type: string;
  value: unknown;
}

/** What a model said in one turn. */
interface Note {
  text?: string;
  reasoning?: string;
  calls?: Call[];
  repair?: string;
  final?: boolean;
  hooks?: { effects?: Effect[] };
}

const SHOWN_LENGTH = 20_000;

function Text({ value, mono }: { value: unknown; mono?: boolean }) {
  const text = typeof value === "string" ? value : printJson(value, 2);
  return (
    <p className={`whitespace-pre-wrap break-words ${mono ? "font-mono text-xs" : ""}`}>
      {text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text}
    </p>
  );
}

/** Its content is drawn, and so fetched, only once it is opened. */
function Fold({ summary, children }: { summary: ReactNode; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <details className="rounded-md border" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="flex h-7 list-none items-center gap-1.5 px-2 text-xs">
        <ChevronRight className={`size-3.5 text-muted ${open ? "rotate-90" : ""}`} />
        {summary}
      </summary>
      {open && <div className="space-y-2 border-t p-2">{children}</div>}
    </details>
  );
}

const Outcome = ({ result, error }: { result?: unknown; error?: string }) =>
  error ? (
    <Notice tone="danger" className="text-xs">
      {error}
    </Notice>
  ) : (
    <Text mono value={result} />
  );

function PassOutcome({ run, agent, pass, status }: { run: string; agent: number; pass: number; status?: string }) {
  const query = useQuery({
    queryKey: ["call", run, agent, pass, status],
    async queryFn() {
      const [step] = await api.pass(run, agent, pass);
      return step ? api.step(run, step.id) : null;
    },
  });
  if (query.data === undefined) return <Awaiting queries={[query]} />;
  return query.data?.ended_at ? (
    <Outcome result={query.data.output} error={query.data.error} />
  ) : (
    <p className="text-muted text-xs">No answer yet.</p>
  );
}

function ToolCall({ call, run, agent, firstPass }: { call: Call; run: string; agent: number; firstPass: number }) {
  const pass = call.pass === undefined ? undefined : firstPass + call.pass;
  const step = useBoardState(
    ({ timeline }) => timeline.find((shown) => shown.step.parent === agent && shown.step.pass === pass)?.step,
  );
  const status = pass === undefined ? (call.error ? "failed" : "completed") : step && phaseOf(step);
  const summary = (
    <>
      {status && <StatusIcon status={status} className="size-3.5" />}
      <code className="font-medium">{call.name}</code>
      {call.blocked && <Badge tone="danger">Blocked</Badge>}
      <code className="truncate text-muted">{printJson(call.arguments).slice(0, 200)}</code>
    </>
  );
  return (
    <Fold summary={summary}>
      <p className="eyebrow">Arguments</p>
      <Text mono value={call.arguments} />
      <p className="eyebrow">Result</p>
      {pass === undefined ? <Outcome {...call} /> : <PassOutcome run={run} agent={agent} pass={pass} status={status} />}
    </Fold>
  );
}

function Effects({ effects = [] }: { effects?: Effect[] }) {
  if (!effects.length) return null;
  const plugins = [...new Set(effects.map(({ plugin }) => plugin))].join(", ");
  return (
    <Fold summary={`${plural(effects.length, "hook effect")} of ${plugins}`}>
      {effects.map(({ plugin, stage, type, value }, index) => (
        <div key={String(index)}>
          <p className="text-muted text-xs">{`${plugin} at ${stage}: ${type}`}</p>
          <Text mono value={value} />
        </div>
      ))}
    </Fold>
  );
}

/** A model's step as a conversation: the prompt, each turn with its tool calls, and the answer. */
export function Transcript({ node }: { node: Node }) {
  const { run, step, query } = useStep(node);
  if (!run || !step || step.status === "skipped")
    return (
      <Empty compact icon={MessagesSquare} title="No conversation">
        It appears here once this node runs.
      </Empty>
    );
  if (!query.data) return <Awaiting queries={[query]} />;
  const { rounds = [], config, error } = query.data;
  const output = step.status === "completed" && isObject(query.data.output) ? query.data.output : undefined;
  const turns = rounds
    .map((round) => ({ note: (round.note ?? {}) as Note, firstPass: round.first_pass }))
    .filter(({ note }) => !(note.final && output));
  if (output) {
    // The output lists the effects of every turn, in order.
    const earlier = turns.flatMap(({ note }) => note.hooks?.effects ?? []).length;
    const hooks = { effects: Array.isArray(output.hooks) ? output.hooks.slice(earlier) : [] };
    turns.push({ note: { text: output.content, reasoning: output.reasoning, hooks } as Note, firstPass: 0 });
  }
  const prompt = output?.prompt ?? config?.prompt;
  const tokens = isObject(output?.usage) ? Number(output.usage.total_tokens) : 0;
  return (
    <section aria-label="Transcript" tabIndex={0} className="space-y-3 overflow-y-auto p-3">
      {Boolean(config?.system) && (
        <Fold summary="System prompt">
          <Text value={config?.system} />
        </Fold>
      )}
      {Boolean(prompt) && (
        <div className="rounded-lg bg-hover px-3 py-2">
          <Text value={prompt} />
        </div>
      )}
      {turns.map(({ note, firstPass }, index) => (
        <div key={String(index)} className="space-y-1.5">
          <p className="eyebrow">Turn {index + 1}</p>
          {note.reasoning && (
            <Fold summary="Reasoning">
              <Text value={note.reasoning} />
            </Fold>
          )}
          {note.text && <Text value={note.text} />}
          {note.calls?.map((call, position) => (
            <ToolCall key={String(position)} call={call} run={run} agent={step.id} firstPass={firstPass} />
          ))}
          <Effects effects={note.hooks?.effects} />
          {note.repair && (
            <Notice tone="warn" className="text-xs">
              Asked again: {note.repair}
            </Notice>
          )}
        </div>
      ))}
      {error && (
        <Notice tone="danger" className="text-xs">
          {error}
        </Notice>
      )}
      {tokens > 0 && <p className="text-muted text-xs">{plural(tokens, "token")} in all</p>}
    </section>
  );
}
