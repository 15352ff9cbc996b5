import { Pencil, Pin, PinOff } from "lucide-react";
import { useState } from "react";
import type { Node } from "@/api/types";
import { Button, IconButton } from "@/ui/Button";
import { isEnabled } from "@/ui/commands";
import { Segments } from "@/ui/inputs";
import { CommandButton, Menu } from "@/ui/Menu";
import { soleNode, useBoardState } from "../canvas/board";
import { DataBrowser } from "../data/DataBrowser";
import { Dock, Pane } from "../inspector/Dock";
import { InputPane } from "../inspector/InputPane";
import { outputOf } from "../inspector/sources";
import { StepDetails, StepOutput } from "../inspector/step";
import { Transcript } from "../inspector/Transcript";
import { useEditorCommands } from "./commands";
import { useEditor } from "./editor";
import { run } from "./running";
import { SettingsPane } from "./SettingsPane";

function OutputPane({ node }: { node: Node }) {
  const editor = useEditor();
  const commands = useEditorCommands();
  const [view, setView] = useState("Data");
  const kind = useBoardState((state) => state.specs.get(node.type)?.kind);
  const runId = useBoardState((state) => state.run?.id);
  const edit = async () => editor.open({ kind: "pin", node, output: (await outputOf(editor.board, node.id)) ?? {} });
  const tools = (
    <>
      <Segments
        label="Show"
        value={view}
        options={kind === "llm" ? ["Data", "Transcript", "Details"] : ["Data", "Details"]}
        onChange={setView}
      />
      {kind !== "tool" && (
        <>
          <IconButton small icon={Pencil} label="Edit the output and pin it" onClick={edit} />
          <IconButton
            small
            icon={node.pinned ? PinOff : Pin}
            label={node.pinned ? "Unpin the output" : "Pin the output"}
            onClick={commands.pin.run}
          />
        </>
      )}
    </>
  );
  return (
    <Pane title="Output" tools={tools}>
      {view === "Transcript" ? (
        <Transcript node={node} />
      ) : view === "Details" ? (
        <StepDetails node={node} />
      ) : node.pinned ? (
        <>
          <p className="bg-violet/10 px-3 py-1.5 text-violet text-xs">
            Pinned: test runs use this. Published runs never do.
          </p>
          <DataBrowser value={node.pinned} run={runId} />
        </>
      ) : (
        <StepOutput
          node={node}
          action={
            kind !== "tool" && (
              <CommandButton small command={commands.runUntil}>
                Run up to here
              </CommandButton>
            )
          }
        />
      )}
    </Pane>
  );
}

/** The selected node's input, settings and output, side by side. */
export function NodeInspector() {
  const editor = useEditor();
  const commands = useEditorCommands();
  const node = useBoardState((state) => (state.inspecting ? soleNode(state) : undefined));
  const spec = useBoardState((state) => state.specs.get(node?.type ?? ""));
  const repeatable = useBoardState(() => isEnabled(commands.runNode));
  if (!node) return null;

  const title = (
    <input
      aria-label="Node name"
      value={node.label ?? ""}
      placeholder={spec?.label ?? node.id}
      onChange={(event) => editor.update(node.id, { label: event.target.value || undefined }, "label")}
      className="field-sizing-content h-7 min-w-12 max-w-sm rounded-md px-1.5 font-semibold placeholder:text-ink hover:bg-hover focus:placeholder:text-muted"
    />
  );
  const step = repeatable ? commands.runNode : commands.runUntil;
  const actions = !spec?.shape && (
    <>
      {spec?.kind !== "tool" && (
        <CommandButton small command={step}>
          {repeatable ? "Run node" : "Run to here"}
        </CommandButton>
      )}
      <Menu
        label="Node actions"
        commands={[commands.runUntil, commands.runFrom, commands.duplicate, commands.disable, commands.remove]}
      />
    </>
  );
  const before = editor.doc.edges.find((edge) => edge.to === node.id)?.from;
  return (
    <Dock node={node} title={title} actions={actions}>
      {!spec?.shape && (
        <InputPane
          node={node}
          action={
            <Button small onClick={() => run(editor, before)}>
              Run earlier nodes
            </Button>
          }
        />
      )}
      <SettingsPane node={node} />
      {!spec?.shape && <OutputPane node={node} />}
    </Dock>
  );
}
