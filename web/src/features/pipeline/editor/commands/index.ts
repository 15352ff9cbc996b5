import { CircleOff, Download, Rocket, Save, SlidersHorizontal } from "lucide-react";
import { createContext, useContext } from "react";
import { api } from "@/api";
import { extract, idsOf } from "@/graph/edits";
import { download } from "@/ui/browser";
import type { Command } from "@/ui/commands";
import { toast } from "@/ui/toast";
import { fileText } from "../clipboard";
import type { Editor } from "../editor";
import { buildingCommands } from "./building";
import { tryingCommands } from "./trying";

function pipelineCommands(editor: Editor) {
  const { id, draft } = editor;
  const unpublish = async () => {
    await api.unpublish(id);
    await draft.refresh();
    toast("Unpublished. Its triggers no longer answer.");
  };
  const exportFile = async () =>
    download(`${id}.yaml`, await fileText({ ...editor.doc, nodes: extract(editor.doc, idsOf(editor.doc)).nodes }));
  return {
    save: { label: "Save now", group: "Pipeline", icon: Save, keys: ["mod+s"], whileTyping: true, run: draft.flush },
    publish: {
      label: "Publish…",
      group: "Pipeline",
      icon: Rocket,
      keys: ["shift+p"],
      run: () => editor.open({ kind: "publish" }),
    },
    settings: {
      label: "Pipeline settings…",
      group: "Pipeline",
      icon: SlidersHorizontal,
      keys: [","],
      run: () => editor.open({ kind: "settings" }),
    },
    exportFile: { label: "Download as a file", group: "Pipeline", icon: Download, run: exportFile },
    unpublish: {
      label: "Unpublish",
      group: "Pipeline",
      icon: CircleOff,
      enabled: () => Boolean(draft.store.getState().published),
      run: unpublish,
    },
  } satisfies Record<string, Command>;
}

export const editorCommands = (editor: Editor) => ({
  ...buildingCommands(editor),
  ...tryingCommands(editor),
  ...pipelineCommands(editor),
});

export type EditorCommands = ReturnType<typeof editorCommands>;

export const CommandsContext = createContext<EditorCommands | undefined>(undefined);

export const useEditorCommands = () => useContext(CommandsContext) as EditorCommands;
