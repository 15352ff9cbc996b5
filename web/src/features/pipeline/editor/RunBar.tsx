import { useQuery } from "@tanstack/react-query";
import { Radio, X } from "lucide-react";
import { useEffect } from "react";
import { Link } from "wouter";
import { useStore } from "zustand";
import { api } from "@/api";
import { useLive } from "@/api/live";
import { isActive } from "@/graph/steps";
import { Button } from "@/ui/Button";
import { elapsed } from "@/ui/format";
import { Copyable } from "@/ui/inputs";
import { CommandButton } from "@/ui/Menu";
import { StatusBadge } from "@/ui/Status";
import { toast } from "@/ui/toast";
import { useBoardState } from "../canvas/board";
import { useEditorCommands } from "./commands";
import { type EditorState, useEditor } from "./editor";
import { stopListening } from "./running";

const BAR =
  "card absolute top-3 right-3 flex min-h-8 max-w-[calc(100%-14rem)] items-center gap-2.5 py-0.5 pr-0.5 pl-1.5 text-xs";

function Listening({ listening }: { listening: NonNullable<EditorState["listening"]> }) {
  const editor = useEditor();
  const { url, method, node, known, expires_at } = listening;
  const { data } = useQuery({
    queryKey: ["listening", url, expires_at],
    queryFn: () => api.runs({ pipeline: editor.id, limit: 50 }),
    gcTime: 0,
  });
  useLive("listening", { pipeline: editor.id, pauseMs: 200 });
  const caught = data?.items.find((run) => run.test && run.trigger === node && !known.includes(run.id))?.id;
  useEffect(() => {
    if (!caught) return;
    editor.store.setState({ listening: undefined });
    editor.showRun(caught);
  }, [editor, caught]);
  useEffect(() => {
    const timer = setTimeout(() => {
      editor.store.setState({ listening: undefined });
      toast("No test call came in time. Listen again when you are ready.", true);
    }, Date.parse(expires_at) - Date.now());
    return () => clearTimeout(timer);
  }, [editor, expires_at]);
  return (
    <section aria-label="Listening" className={BAR}>
      <Radio className="ml-1 animate-pulse text-accent" />
      <span className="shrink-0">Waiting for a {method} to</span>
      <Copyable text={url} label="the test address" />
      <Button small onClick={() => stopListening(editor)}>
        Stop
      </Button>
    </section>
  );
}

/** How the run on show stands, or the address that waits for a test call. */
export function RunBar() {
  const editor = useEditor();
  const commands = useEditorCommands();
  const run = useBoardState((state) => state.run);
  const failed = useBoardState(({ timeline }) => timeline.findLast(({ step }) => step.status === "failed")?.step.node);
  const listening = useStore(editor.store, (state) => state.listening);
  if (listening) return <Listening listening={listening} />;
  if (!run) return null;
  return (
    <section aria-label="Shown run" className={BAR}>
      <span role="status" className="flex">
        <StatusBadge status={run.status} />
      </span>
      {run.error ? (
        <button
          type="button"
          title={run.error}
          className="max-w-sm truncate text-danger hover:underline"
          onClick={() => failed && editor.board.inspect(failed)}
        >
          {run.error}
        </button>
      ) : (
        run.ended_at && <span className="text-muted tabular-nums">{elapsed(run.created_at, run.ended_at)}</span>
      )}
      <Link href={`/runs/${run.id}`} className="link shrink-0">
        Open run
      </Link>
      {!run.test && !isActive(run) && (
        <CommandButton small command={commands.pinTrigger}>
          Pin its trigger data
        </CommandButton>
      )}
      {isActive(run) ? (
        <CommandButton small command={commands.cancel}>
          Cancel
        </CommandButton>
      ) : (
        <CommandButton small command={commands.clearRun} icon={X} />
      )}
    </section>
  );
}
