import { useQuery } from "@tanstack/react-query";
import { Bug, ChevronDown, RotateCw, Square, StepForward } from "lucide-react";
import { useLayoutEffect, useMemo, useState } from "react";
import { Link, useLocation } from "wouter";
import { api } from "@/api";
import { queries, queryClient } from "@/api/queries";
import type { ResumeRequest, Run } from "@/api/types";
import { emptyDocument } from "@/graph/document";
import { withPositions } from "@/graph/layout";
import { isActive } from "@/graph/steps";
import { Button } from "@/ui/Button";
import { type Command, useCommands } from "@/ui/commands";
import { dateTime, elapsed } from "@/ui/format";
import { Segments } from "@/ui/inputs";
import { CommandButton, Menu } from "@/ui/Menu";
import { Badge, StatusBadge } from "@/ui/Status";
import { Awaiting, Notice } from "@/ui/states";
import { Board, BoardContext, soleNode, useBoard, useBoardState } from "../canvas/board";
import { Canvas } from "../canvas/Canvas";
import { DataBrowser } from "../data/DataBrowser";
import { Dock, NodeTitle, Pane } from "../inspector/Dock";
import { InputPane } from "../inspector/InputPane";
import { StepDetails, StepOutput } from "../inspector/step";
import { Transcript } from "../inspector/Transcript";
import { TopBar } from "../TopBar";
import { Timeline } from "./Timeline";
import { useRun } from "./useRun";

const REVISIONS = {
  same: "the same revision",
  published: "the published revision",
  draft: "the current draft",
} as const;

function resumeCommands(run: string, navigate: (to: string) => void, from?: string): Command[] {
  return Object.entries(REVISIONS).map(([revision, words]) => ({
    label: `${from ? "Re-run" : "Resume"} on ${words}`,
    group: "Run",
    icon: from ? RotateCw : StepForward,
    run: async () => navigate(`/runs/${(await api.resumeRun(run, { revision, from } as ResumeRequest)).id}`),
  }));
}

function Actions({ run }: { run: Run }) {
  const [, navigate] = useLocation();
  const board = useBoard();
  const { id, pipeline, status } = run;
  const { commands, resumes } = useMemo(() => {
    const resumes = status === "failed" || status === "cancelled" ? resumeCommands(id, navigate) : [];
    const cancel = () => api.cancelRun(id).then(() => queryClient.invalidateQueries({ queryKey: ["run"] }));
    const commands = {
      ...Object.fromEntries(resumes.map((command) => [command.label, command])),
      cancel: { label: "Cancel run", group: "Run", icon: Square, enabled: () => isActive({ status }), run: cancel },
      load: {
        label: "Load into editor",
        group: "Run",
        icon: Bug,
        run: () => navigate(`/pipelines/${pipeline}?run=${id}`),
      },
      close: {
        label: "Close the inspector",
        group: "View",
        keys: ["escape"],
        keysOnly: true,
        whileTyping: true,
        run: () => board.closeInspector(),
      },
    };
    return { commands, resumes };
  }, [id, pipeline, status, navigate, board]);
  useCommands(commands);
  return (
    <>
      <CommandButton command={commands.load}>Load into editor</CommandButton>
      {isActive(run) && (
        <CommandButton command={commands.cancel} variant="danger">
          Cancel run
        </CommandButton>
      )}
      {resumes.length > 0 && (
        <Menu
          label="Resume"
          commands={resumes}
          trigger={
            <Button variant="primary" icon={StepForward}>
              Resume <ChevronDown />
            </Button>
          }
        />
      )}
    </>
  );
}

function Overview({ run }: { run: Run }) {
  const [view, setView] = useState<"Timeline" | "Result">("Timeline");
  return (
    <aside aria-label="Run" className="flex w-80 shrink-0 flex-col border-l bg-surface 2xl:w-96">
      <div className="space-y-2.5 border-b p-3">
        <dl className="grid grid-cols-[5rem_1fr] gap-y-1 text-xs [&_dt]:text-muted">
          <dt>Started</dt>
          <dd>{dateTime(run.created_at)}</dd>
          <dt>Duration</dt>
          <dd>{elapsed(run.created_at, run.ended_at) || "Not ended yet"}</dd>
          <dt>Run</dt>
          <dd className="break-all font-mono">{run.id}</dd>
        </dl>
        <div className="flex gap-3 text-xs empty:hidden">
          {run.parent && (
            <Link href={`/runs/${run.parent}`} className="link">
              The run that called this one
            </Link>
          )}
          {run.source && (
            <Link href={`/runs/${run.source}`} className="link">
              The run that this one continues
            </Link>
          )}
        </div>
        {run.error && (
          <Notice tone="danger" className="text-xs">
            <span className="line-clamp-6">{run.error}</span>
          </Notice>
        )}
        <div className="flex">
          <Segments label="Show" value={view} options={["Timeline", "Result"]} onChange={setView} />
        </div>
      </div>
      {view === "Timeline" ? <Timeline run={run} /> : <DataBrowser value={run.result} run={run.id} />}
    </aside>
  );
}

function StepInspector({ run }: { run: Run }) {
  const [, navigate] = useLocation();
  const node = useBoardState((state) => (state.inspecting ? soleNode(state) : undefined));
  const step = useBoardState((state) => state.steps.get(node?.id ?? ""));
  const talks = useBoardState((state) => state.specs.get(node?.type ?? "")?.kind === "llm");
  const [view, setView] = useState("Transcript");
  if (!node) return null;
  const rerun = step && step.status !== "skipped" && !isActive(run) && (
    <Menu
      label="Re-run from here"
      commands={resumeCommands(run.id, navigate, step.key)}
      trigger={
        <Button small icon={RotateCw}>
          Re-run from here
        </Button>
      }
    />
  );
  return (
    <Dock node={node} title={<NodeTitle node={node} />} actions={rerun}>
      <InputPane node={node} />
      <Pane
        title="Details"
        tools={talks && <Segments label="Show" value={view} options={["Transcript", "Config"]} onChange={setView} />}
      >
        {talks && view === "Transcript" ? <Transcript node={node} /> : <StepDetails node={node} />}
      </Pane>
      <Pane title="Output">
        <StepOutput node={node} />
      </Pane>
    </Dock>
  );
}

export default function RunPage({ id }: { id: string }) {
  const [board] = useState(() => new Board(emptyDocument(""), new Map()));
  const query = useRun(board, id);
  const document = useQuery(queries.runDocument(id));
  const specs = useQuery(queries.specs);
  const doc = useMemo(
    () => document.data && specs.data && withPositions(document.data, specs.data),
    [document.data, specs.data],
  );
  const [shown, setShown] = useState(false);
  useLayoutEffect(() => {
    if (!doc || !specs.data) return;
    board.store.setState({ doc, specs: specs.data });
    setShown(true);
  }, [board, doc, specs.data]);

  const run = query.data?.run;
  if (!run || !doc || !shown) return <Awaiting queries={[query, document, specs]} />;
  const badges = (
    <>
      <StatusBadge status={run.status} />
      {run.test ? <Badge tone="violet">Test run</Badge> : run.revision && <Badge>v{run.revision}</Badge>}
    </>
  );
  return (
    <BoardContext value={board}>
      <TopBar pipeline={run.pipeline} name={doc.name} tab="Runs" status={badges}>
        <Actions run={run} />
      </TopBar>
      <div className="flex min-h-0 flex-1">
        <Canvas />
        <Overview run={run} />
      </div>
      <StepInspector run={run} />
    </BoardContext>
  );
}
