import { useQuery } from "@tanstack/react-query";
import { Workflow } from "lucide-react";
import { useEffect, useLayoutEffect, useMemo, useState } from "react";
import { useLocation, useSearchParams } from "wouter";
import { isTemporary } from "@/api/errors";
import { queries } from "@/api/queries";
import type { Specs } from "@/graph/document";
import type { Draft } from "@/graph/draft";
import { useCommands } from "@/ui/commands";
import { CommandButton } from "@/ui/Menu";
import { usePreferences } from "@/ui/preferences";
import { Awaiting, Empty } from "@/ui/states";
import { toastError } from "@/ui/toast";
import { BoardContext, useBoardState } from "../canvas/board";
import { Canvas } from "../canvas/Canvas";
import { useDraft } from "../drafts";
import { useRun } from "../run/useRun";
import { ChatPanel } from "./ChatPanel";
import { usePaste } from "./clipboard";
import { CommandsContext, editorCommands, useEditorCommands } from "./commands";
import { CanvasTools, EditorBar, SaveNotice } from "./EditorBar";
import { Editor, EditorContext, useEditor } from "./editor";
import { NodeInspector } from "./NodeInspector";
import { Overlays } from "./Overlays";
import { Palette } from "./Palette";
import { RunBar } from "./RunBar";

function FirstStep() {
  const commands = useEditorCommands();
  if (useBoardState((state) => state.doc.nodes.length > 0)) return null;
  return (
    <div className="pointer-events-none absolute inset-0 flex">
      <Empty
        icon={Workflow}
        title="Start with a trigger"
        action={
          <CommandButton command={commands.add} variant="primary" className="pointer-events-auto">
            Add a node
          </CommandButton>
        }
      >
        A trigger decides when the pipeline runs. Drag one from the palette, or press A.
      </Empty>
    </div>
  );
}

/** Its own component, so that a live run redraws nothing but the nodes that it changes. */
function ShownRun() {
  const { error } = useRun(useEditor().board, useSearchParams()[0].get("run") ?? undefined);
  useEffect(() => {
    if (error && !isTemporary(error)) toastError(error);
  }, [error]);
  return null;
}

function Workspace({ id, draft, specs }: { id: string; draft: Draft; specs: Specs }) {
  const [path, navigate] = useLocation();
  const [editor] = useState(() => {
    const here = location.pathname;
    // A run that starts after the user has left must not bring them back.
    return new Editor(
      id,
      draft,
      (run) => location.pathname === here && navigate(run ? `${path}?run=${run}` : path, { replace: true }),
    );
  });
  const commands = useMemo(() => editorCommands(editor), [editor]);
  const palette = usePreferences((preferences) => preferences.palette);
  useLayoutEffect(() => editor.follow(specs), [editor, specs]);
  useEffect(() => () => void draft.flush(), [draft]);
  useEffect(() => {
    // Fetched once the canvas is up, so that editing goes on if the server goes away.
    const timer = setTimeout(
      () => Promise.allSettled([import("@/forms/code/CodeEditor"), import("@/ui/Markdown")]),
      1500,
    );
    return () => clearTimeout(timer);
  }, []);
  useCommands(commands);
  usePaste(editor);
  return (
    <EditorContext value={editor}>
      <BoardContext value={editor.board}>
        <CommandsContext value={commands}>
          <ShownRun />
          <EditorBar />
          <SaveNotice />
          <div className="flex min-h-0 flex-1">
            {palette && <Palette />}
            <Canvas>
              <FirstStep />
              <CanvasTools />
              <RunBar />
            </Canvas>
            <ChatPanel />
          </div>
          <NodeInspector />
          <Overlays />
        </CommandsContext>
      </BoardContext>
    </EditorContext>
  );
}

export default function EditorPage({ id }: { id: string }) {
  const draft = useDraft(id);
  const specs = useQuery(queries.specs);
  if (!draft.data || !specs.data) return <Awaiting queries={[draft, specs]} />;
  return <Workspace id={id} draft={draft.data} specs={specs.data} />;
}
