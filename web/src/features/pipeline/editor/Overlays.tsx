import { Cable, Unplug } from "lucide-react";
import { useState } from "react";
import { useStore } from "zustand";
import type { Node } from "@/api/types";
import { refusal } from "@/graph/connections";
import {
  canFail,
  ERROR_PIN,
  edgeKey,
  edgeOf,
  labelOf,
  leadsToTools,
  nameOf,
  nodeOf,
  pinsOf,
  type Specs,
  takesInput,
} from "@/graph/document";
import type { Placement } from "@/graph/edits";
import { flowNodes } from "@/graph/geometry";
import { Select } from "@/ui/inputs";
import { MenuAt } from "@/ui/Menu";
import { NodeIcon } from "@/ui/NodeIcon";
import { type Choice, Picker } from "@/ui/Picker";
import { menuOf, searchText, sortedSpecs } from "./catalog";
import { pasteText } from "./clipboard";
import { useEditorCommands } from "./commands";
import { InputDialog, PinDialog, PublishDialog, SettingsDialog } from "./dialogs";
import { type Overlay, useEditor } from "./editor";

interface Closable {
  onClose: () => void;
}

function outputsOf(node: Node | undefined, specs: Specs) {
  if (!node) return [];
  const spec = specs.get(node.type);
  return [...pinsOf(node, spec), ...(canFail(spec) ? [{ id: ERROR_PIN, label: "On failure" }] : [])];
}

function AddPicker({ placement, onClose }: Closable & { placement: Placement }) {
  const editor = useEditor();
  const { after, into } = placement;
  const [pin, setPin] = useState(after?.pin ?? "");
  const outputs = outputsOf(nodeOf(editor.doc, after?.from), editor.specs);
  const lead = into ?? (after && { ...after, pin });
  const choices = sortedSpecs(editor.specs)
    .filter(
      (spec) => !lead || (takesInput(spec) && (spec.kind === "tool") === leadsToTools(editor.doc, editor.specs, lead)),
    )
    .map((spec) => ({
      id: spec.type,
      label: spec.label,
      group: menuOf(spec).join(" › "),
      keywords: searchText(spec)[1],
      icon: <NodeIcon small spec={spec} />,
      detail: spec.description,
      choose: () => editor.add({ ...placement, after: after && { ...after, pin } }, spec.type),
    }));
  return (
    <Picker
      title={
        after
          ? `Add a node after ${nameOf(editor.doc, editor.specs, after.from)}`
          : into
            ? "Insert a node"
            : "Add a node"
      }
      choices={choices}
      onClose={onClose}
    >
      {outputs.length > 1 && (
        <Select
          small
          label="From pin"
          value={pin}
          options={outputs.map(({ id, label }) => ({ value: id, label }))}
          onChange={setPin}
        />
      )}
    </Picker>
  );
}

/** Makes and removes a node's connections without a pointer. */
function ConnectPicker({ node, onClose }: Closable & { node: Node }) {
  const editor = useEditor();
  const { doc, specs } = editor;
  const existing = new Set(doc.edges.map(edgeKey));
  const targets = flowNodes(doc, specs).filter((other) => other.id !== node.id && takesInput(specs.get(other.type)));
  const choices = outputsOf(node, specs).flatMap((pin) =>
    targets.map((target): Choice => {
      const edge = edgeOf(node.id, pin.id, target.id);
      const key = edgeKey(edge);
      const label = `${pin.label} → ${labelOf(target, specs.get(target.type))}`;
      if (existing.has(key))
        return {
          id: key,
          label: `Disconnect ${label}`,
          group: "Connected",
          icon: <Unplug className="text-muted" />,
          choose: () => editor.disconnect(key),
        };
      // Checking every pair of a very large graph would hold up the list; there the choice itself is refused.
      const reason = targets.length <= 100 ? refusal(doc, specs, edge) : undefined;
      return {
        id: key,
        label,
        group: pin.label,
        icon: <Cable className="text-muted" />,
        detail: reason,
        disabled: Boolean(reason),
        choose: () => editor.connect(edge),
      };
    }),
  );
  return <Picker title={`Connect ${labelOf(node, specs.get(node.type))} to`} choices={choices} onClose={onClose} />;
}

function ContextMenu({ screen, edge, onClose }: Closable & Extract<Overlay, { kind: "menu" }>) {
  const editor = useEditor();
  const all = useEditorCommands();
  const at = editor.board.toCanvas(screen);
  const commands = () => {
    if (edge) return [{ ...all.add, label: "Insert a node" }, all.remove];
    if (editor.board.state.selected.size)
      return [
        all.open,
        all.add,
        all.connect,
        all.group,
        all.runNode,
        all.runUntil,
        all.runFrom,
        all.pin,
        all.copy,
        all.duplicate,
        all.disable,
        all.remove,
      ];
    // The pointer is on the menu by now, so these go where it was opened.
    const paste = async () => pasteText(editor, await navigator.clipboard.readText(), at);
    const note = [...editor.specs.values()].find((spec) => spec.shape === "note");
    return [
      { ...all.add, run: () => editor.add({ at }) },
      { ...all.note, run: () => editor.add({ at }, note?.type) },
      all.tidy,
      { ...all.paste, run: paste },
      all.selectAll,
    ];
  };
  return <MenuAt {...screen} commands={commands()} onClose={onClose} />;
}

/** The one dialog or menu that is open. */
export function Overlays() {
  const editor = useEditor();
  const overlay = useStore(editor.store, (state) => state.overlay);
  if (!overlay) return null;
  const onClose = () => editor.close(overlay);
  switch (overlay.kind) {
    case "add":
      return <AddPicker {...overlay} onClose={onClose} />;
    case "connect":
      return <ConnectPicker {...overlay} onClose={onClose} />;
    case "menu":
      return <ContextMenu key={`${overlay.screen.x} ${overlay.screen.y}`} {...overlay} onClose={onClose} />;
    case "input":
      return <InputDialog {...overlay} onClose={onClose} />;
    case "pin":
      return <PinDialog {...overlay} onClose={onClose} />;
    case "publish":
      return <PublishDialog onClose={onClose} />;
    case "settings":
      return <SettingsDialog onClose={onClose} />;
  }
}
