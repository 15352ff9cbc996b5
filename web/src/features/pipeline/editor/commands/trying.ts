import {
  ArrowRightFromLine,
  ArrowRightToLine,
  Eraser,
  MessageSquare,
  Pin,
  Play,
  Radio,
  Square,
  SquarePlay,
  TextCursorInput,
} from "lucide-react";
import { api } from "@/api";
import { isObject } from "@/api/json";
import { queryClient } from "@/api/queries";
import { takesInput } from "@/graph/document";
import { isActive } from "@/graph/steps";
import type { Command } from "@/ui/commands";
import { toast } from "@/ui/toast";
import { outputOf } from "../../inspector/sources";
import type { Editor } from "../editor";
import { chatTrigger, listen, rerun, run, triggersOf } from "../running";

export function tryingCommands(editor: Editor) {
  const { board } = editor;
  const spec = () => editor.specs.get(editor.node?.type ?? "");
  const runnable = () => Boolean(editor.node) && spec()?.kind !== "visual" && spec()?.kind !== "tool";
  const hasSource = () => Boolean(board.state.run && !isActive(board.state.run));
  const repeatable = () => runnable() && takesInput(spec()) && hasSource();
  const listener = () =>
    triggersOf(editor)
      .filter((node) => editor.specs.get(node.type)?.listens)
      .sort((a, b) => Number(b === editor.node) - Number(a === editor.node))[0];
  const id = () => editor.node?.id ?? "";

  const togglePin = async () => {
    const { node } = editor;
    if (!node) return;
    if (node.pinned) return editor.update(node.id, { pinned: undefined });
    const output = await outputOf(board, node.id);
    if (isObject(output)) editor.update(node.id, { pinned: output });
    else editor.open({ kind: "pin", node, output: {} });
  };
  const pinTrigger = async () => {
    const trigger = board.state.run?.trigger ?? "";
    const output = await outputOf(board, trigger);
    if (!isObject(output)) throw new Error("This run's trigger is no longer in the draft.");
    editor.update(trigger, { pinned: output });
    toast("Test runs now start from this run's data");
  };
  const cancel = () =>
    api.cancelRun(board.state.run?.id ?? "").then(() => queryClient.invalidateQueries({ queryKey: ["run"] }));

  return {
    run: { label: "Run", group: "Run", icon: Play, keys: ["mod+enter"], whileTyping: true, run: () => run(editor) },
    runWithInput: {
      label: "Run with test input…",
      group: "Run",
      icon: TextCursorInput,
      keys: ["i"],
      enabled: () => triggersOf(editor).length > 0,
      run: () => editor.open({ kind: "input" }),
    },
    listen: {
      label: "Listen for a test call",
      group: "Run",
      icon: Radio,
      enabled: () => Boolean(listener()),
      run: () => listen(editor, listener()?.id ?? ""),
    },
    chat: {
      label: "Chat",
      group: "Run",
      icon: MessageSquare,
      keys: ["t"],
      enabled: () => Boolean(chatTrigger(editor)),
      run: () => editor.store.setState(({ chatting }) => ({ chatting: !chatting })),
    },
    runNode: {
      label: "Run this node only",
      group: "Run",
      icon: SquarePlay,
      keys: ["r"],
      enabled: repeatable,
      run: () => rerun(editor, id(), id()),
    },
    runUntil: {
      label: "Run up to here",
      group: "Run",
      icon: ArrowRightToLine,
      keys: ["u"],
      enabled: runnable,
      run: () => run(editor, id()),
    },
    runFrom: {
      label: "Re-run from here",
      group: "Run",
      icon: ArrowRightFromLine,
      keys: ["shift+r"],
      enabled: repeatable,
      run: () => rerun(editor, id()),
    },
    pin: { label: "Pin or unpin the output", group: "Run", icon: Pin, keys: ["p"], enabled: runnable, run: togglePin },
    pinTrigger: { label: "Pin this run's trigger data", group: "Run", icon: Pin, enabled: hasSource, run: pinTrigger },
    cancel: {
      label: "Cancel run",
      group: "Run",
      icon: Square,
      enabled: () => Boolean(board.state.run) && !hasSource(),
      run: cancel,
    },
    clearRun: {
      label: "Clear the run",
      group: "Run",
      icon: Eraser,
      enabled: () => Boolean(board.state.run),
      run: () => editor.showRun(),
    },
  } satisfies Record<string, Command>;
}
