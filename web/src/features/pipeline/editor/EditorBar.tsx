import { Check, ChevronDown, CircleAlert, CloudOff, PenLine, TriangleAlert } from "lucide-react";
import { useStore } from "zustand";
import { nameOf } from "@/graph/document";
import { Button } from "@/ui/Button";
import { plural } from "@/ui/format";
import { CommandButton, Menu } from "@/ui/Menu";
import { Badge } from "@/ui/Status";
import { Notice } from "@/ui/states";
import { TopBar } from "../TopBar";
import { useEditorCommands } from "./commands";
import { useEditor } from "./editor";

const SAVE_STATES = {
  saved: [Check, "Saved"],
  unsaved: [PenLine, "Unsaved"],
  offline: [CloudOff, "Offline"],
  conflict: [TriangleAlert, "Conflict"],
  refused: [CircleAlert, "Not saved"],
} as const;

function Standing() {
  const { store } = useEditor().draft;
  const save = useStore(store, (state) => state.save);
  const published = useStore(store, (state) => state.published);
  const changed = useStore(store, (state) => state.changed);
  const [Icon, text] = SAVE_STATES[save];
  return (
    <>
      {published ? (
        <Badge tone={changed ? "warn" : "good"}>
          {changed ? `Edited since v${published}` : `Published v${published}`}
        </Badge>
      ) : (
        <Badge>Draft</Badge>
      )}
      <output aria-label="Save state" className="flex shrink-0 items-center gap-1 text-muted text-xs">
        <Icon className="size-3.5" />
        {text}
      </output>
    </>
  );
}

function Problems() {
  const editor = useEditor();
  const problems = useStore(editor.draft.store, (state) => state.problems);
  const empty = useStore(editor.draft.store, (state) => state.doc.nodes.length === 0);
  if (!problems.length || empty) return null;
  const errors = problems.filter(({ severity }) => severity === "error").length;
  const commands = problems.slice(0, 50).map(({ node, message, severity, field }) => ({
    label: node ? `${nameOf(editor.doc, editor.specs, node)}${field ? ` (${field})` : ""}: ${message}` : message,
    group: severity,
    icon: severity === "error" ? CircleAlert : TriangleAlert,
    run: () => (node ? editor.board.inspect(node) : field && editor.open({ kind: "settings" })),
  }));
  const label = errors ? plural(errors, "problem") : plural(problems.length, "warning");
  const trigger = (
    <Button
      variant="quiet"
      icon={errors ? CircleAlert : TriangleAlert}
      className={errors ? "text-danger!" : "text-warn!"}
    >
      {label}
    </Button>
  );
  return <Menu label={label} commands={commands} trigger={trigger} />;
}

export function EditorBar() {
  const editor = useEditor();
  const commands = useEditorCommands();
  const name = useStore(editor.draft.store, (state) => state.doc.name);
  const chats = useStore(editor.draft.store, ({ doc }) => doc.nodes.some((node) => editor.specs.get(node.type)?.chats));
  return (
    <TopBar pipeline={editor.id} name={name} tab="Editor" status={<Standing />}>
      <Problems />
      <Menu label="Pipeline actions" commands={[commands.settings, commands.exportFile, commands.unpublish]} />
      {chats && <CommandButton command={commands.chat}>Chat</CommandButton>}
      <CommandButton command={commands.publish}>Publish</CommandButton>
      <div className="flex gap-px">
        <CommandButton command={commands.run} variant="primary" className="rounded-r-none">
          Run
        </CommandButton>
        <Menu
          label="More ways to run"
          commands={[commands.runWithInput, commands.listen, commands.pinTrigger]}
          trigger={<Button variant="primary" icon={ChevronDown} className="w-7! rounded-l-none" />}
        />
      </div>
    </TopBar>
  );
}

/** Says why the draft is not saved, and what to do about it. */
export function SaveNotice() {
  const { draft } = useEditor();
  const save = useStore(draft.store, (state) => state.save);
  const reasons = useStore(draft.store, (state) => state.reasons);
  const frame = "shrink-0 rounded-none border-x-0 border-t-0 px-4";
  if (save === "offline")
    return (
      <Notice tone="warn" className={frame}>
        The server cannot be reached. Go on working: your edits are kept in this browser and saved when it is back.
      </Notice>
    );
  if (save === "refused")
    return (
      <Notice tone="danger" className={frame}>
        The server refused this draft: {reasons.join(" ")} Undo the last edit, or download the file to keep your work.
      </Notice>
    );
  if (save !== "conflict") return null;
  return (
    <Notice tone="warn" className={frame}>
      <div className="flex items-center gap-2">
        <p className="mr-auto">
          Someone else saved a different change to {reasons.slice(0, 5).join(", ")}. Choose which stays there; all other
          edits of both are kept.
        </p>
        <Button small onClick={() => draft.resolve("theirs")}>
          Take theirs
        </Button>
        <Button small onClick={() => draft.resolve("mine")}>
          Keep mine
        </Button>
      </div>
    </Notice>
  );
}

export function CanvasTools() {
  const { store } = useEditor().draft;
  const commands = useEditorCommands();
  const canUndo = useStore(store, (state) => state.past.length > 0);
  const canRedo = useStore(store, (state) => state.future.length > 0);
  return (
    <div className="card absolute top-3 left-3 flex p-0.5">
      <CommandButton small command={commands.palette} />
      <CommandButton small command={commands.add} />
      <CommandButton small command={commands.note} />
      <CommandButton small command={commands.tidy} />
      <span className="mx-0.5 my-1 border-l" />
      <CommandButton small command={commands.undo} disabled={!canUndo} />
      <CommandButton small command={commands.redo} disabled={!canRedo} />
    </div>
  );
}
