import {
  BoxSelect,
  Cable,
  ClipboardPaste,
  Copy,
  CopyPlus,
  Group,
  Network,
  PanelLeft,
  Plus,
  Power,
  Redo2,
  Scissors,
  Settings2,
  StickyNote,
  Trash2,
  Undo2,
} from "lucide-react";
import { flushSync } from "react-dom";
import type { Position } from "@/api/types";
import { addNode, idsOf, remove, updateNode } from "@/graph/edits";
import { carried, GRID, neighbour } from "@/graph/geometry";
import { frameAround, tidy } from "@/graph/layout";
import type { Command } from "@/ui/commands";
import { usePreferences } from "@/ui/preferences";
import { copy, insert, pasteText, selectionOf } from "../clipboard";
import type { Editor } from "../editor";

const DIRECTIONS = { left: { x: -1, y: 0 }, right: { x: 1, y: 0 }, up: { x: 0, y: -1 }, down: { x: 0, y: 1 } };

function arrowCommands(editor: Editor) {
  const { board } = editor;
  const step = (direction: Position) => {
    const next = editor.node ? neighbour(editor.doc, editor.node, direction) : editor.doc.nodes[0];
    if (next) board.goTo(next.id);
  };
  const nudge = ({ x, y }: Position) =>
    editor.move(carried(editor.doc, editor.specs, board.state.selected), { x: 2 * GRID * x, y: 2 * GRID * y }, "nudge");
  const commands = Object.entries(DIRECTIONS).flatMap(([name, direction]): Command[] => [
    { label: `Select ${name}`, group: "Selection", keys: [`arrow${name}`], keysOnly: true, run: () => step(direction) },
    {
      label: `Move ${name}`,
      group: "Selection",
      keys: [`shift+arrow${name}`],
      keysOnly: true,
      run: () => nudge(direction),
    },
  ]);
  return Object.fromEntries(commands.map((command) => [command.label, command]));
}

export function buildingCommands(editor: Editor) {
  const { board, draft } = editor;
  const selected = () => editor.doc.nodes.filter((node) => board.state.selected.has(node.id));
  const some = () => board.state.selected.size > 0;
  // With text selected, copying means the text.
  const copyable = () => some() && (getSelection()?.isCollapsed ?? true);
  const shape = (wanted: string) => [...editor.specs.values()].find((spec) => spec.shape === wanted);

  const toggleDisabled = () => {
    const disabled = selected().some((node) => !node.disabled) || undefined;
    draft.edit(selected().reduce((doc, node) => updateNode(doc, node.id, { disabled }), editor.doc));
  };
  const group = () => {
    const spec = shape("group");
    if (!spec) return;
    const { position, size } = frameAround(selected(), editor.specs);
    const { doc, id } = addNode(editor.doc, editor.specs, spec, {});
    draft.edit(updateNode(doc, id, { position, config: { ...spec.defaults, ...size } }));
    board.goTo(id);
  };
  const layOut = () => {
    flushSync(() => draft.edit(tidy(editor.doc, editor.specs)));
    board.fit();
  };
  const open = () => {
    flushSync(() => editor.node && board.inspect(editor.node.id));
    document.querySelector<HTMLElement>("[data-settings]")?.focus();
  };
  const deleteSelection = () => {
    draft.edit(remove(editor.doc, board.state.selected, board.state.selectedEdges));
    board.element?.focus();
  };
  const pasteAt = (at: Position) => navigator.clipboard.readText().then((text) => pasteText(editor, text, at));

  const commands = {
    add: { label: "Add a node", group: "Build", icon: Plus, keys: ["a"], run: () => editor.add(editor.nextPlace()) },
    note: {
      label: "Add a note",
      group: "Build",
      icon: StickyNote,
      keys: ["n"],
      enabled: () => Boolean(shape("note")),
      run: () => editor.add({ at: board.spot() }, shape("note")?.type),
    },
    open: {
      label: "Open node",
      group: "Build",
      icon: Settings2,
      keys: ["enter"],
      enabled: () => Boolean(editor.node),
      run: open,
    },
    connect: {
      label: "Connect to…",
      group: "Build",
      icon: Cable,
      keys: ["c"],
      enabled: () => Boolean(editor.node),
      run: () => editor.node && editor.open({ kind: "connect", node: editor.node }),
    },
    group: {
      label: "Group the selection",
      group: "Build",
      icon: Group,
      keys: ["g"],
      enabled: () => some() && Boolean(shape("group")),
      run: group,
    },
    tidy: { label: "Lay out automatically", group: "Build", icon: Network, keys: ["l"], run: layOut },
    undo: {
      label: "Undo",
      group: "Edit",
      icon: Undo2,
      keys: ["mod+z"],
      enabled: () => draft.store.getState().past.length > 0,
      run: draft.undo,
    },
    redo: {
      label: "Redo",
      group: "Edit",
      icon: Redo2,
      keys: ["mod+shift+z", "mod+y"],
      enabled: () => draft.store.getState().future.length > 0,
      run: draft.redo,
    },
    copy: { label: "Copy", group: "Edit", icon: Copy, keys: ["mod+c"], enabled: copyable, run: () => copy(editor) },
    cut: {
      label: "Cut",
      group: "Edit",
      icon: Scissors,
      keys: ["mod+x"],
      enabled: copyable,
      run: () => copy(editor, true),
    },
    paste: {
      label: "Paste",
      group: "Edit",
      icon: ClipboardPaste,
      keys: ["mod+v"],
      nativeKeys: true,
      enabled: () => Boolean(navigator.clipboard),
      run: () => pasteAt(board.spot()),
    },
    duplicate: {
      label: "Duplicate",
      group: "Edit",
      icon: CopyPlus,
      keys: ["mod+d"],
      enabled: some,
      run: () => insert(editor, selectionOf(editor)),
    },
    disable: {
      label: "Disable or enable",
      group: "Edit",
      icon: Power,
      keys: ["d"],
      enabled: some,
      run: toggleDisabled,
    },
    remove: {
      label: "Delete",
      group: "Edit",
      icon: Trash2,
      keys: ["delete", "backspace"],
      enabled: () => some() || board.state.selectedEdges.size > 0,
      run: deleteSelection,
    },
    selectAll: {
      label: "Select all",
      group: "Selection",
      icon: BoxSelect,
      keys: ["mod+a"],
      run: () => board.select(idsOf(editor.doc)),
    },
    leave: {
      label: "Close, or select nothing",
      group: "Selection",
      keys: ["escape"],
      keysOnly: true,
      whileTyping: true,
      run: () => (board.state.inspecting && editor.node ? board.closeInspector() : board.select([])),
    },
    palette: {
      label: "Node palette",
      group: "View",
      icon: PanelLeft,
      keys: ["["],
      run: () => usePreferences.setState((old) => ({ palette: !old.palette })),
    },
  } satisfies Record<string, Command>;
  return { ...commands, ...(arrowCommands(editor) as object) };
}
