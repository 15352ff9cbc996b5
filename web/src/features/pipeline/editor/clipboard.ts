import { useEffect } from "react";
import { api } from "@/api";
import { isTemporary } from "@/api/errors";
import { isObject, printJson } from "@/api/json";
import type { Document, Position } from "@/api/types";
import { tryJson } from "@/forms/values";
import { extract, paste, remove } from "@/graph/edits";
import { carried } from "@/graph/geometry";
import { copyText } from "@/ui/browser";
import { inOverlay, isTyping } from "@/ui/commands";
import { plural } from "@/ui/format";
import { attempt } from "@/ui/toast";
import type { Editor } from "./editor";

export const selectionOf = ({ doc, specs, board }: Editor) => extract(doc, carried(doc, specs, board.state.selected));

/** The file's text: YAML from the server, or the same structure as JSON while that is away. */
export async function fileText(doc: Document) {
  try {
    return await api.format(doc);
  } catch (error) {
    if (isTemporary(error)) return printJson(doc, 2);
    throw error;
  }
}

async function readFile(text: string) {
  try {
    return (await api.parse(text)).document;
  } catch (error) {
    const { value } = tryJson(text);
    if (isTemporary(error) && isObject(value) && Array.isArray(value.nodes) && Array.isArray(value.edges))
      return value as unknown as Document;
    throw isTemporary(error) ? error : new Error(`The clipboard holds no pipeline. ${(error as Error).message}`);
  }
}

export async function copy(editor: Editor, cut = false) {
  const fragment = selectionOf(editor);
  await copyText(await fileText(fragment), `${cut ? "Cut" : "Copied"} ${plural(fragment.nodes.length, "node")}`);
  if (cut) editor.draft.edit(remove(editor.doc, new Set(fragment.nodes.map((node) => node.id))));
}

export function insert(editor: Editor, fragment: Document, at?: Position) {
  const { doc, ids } = paste(editor.doc, editor.specs, fragment, at);
  editor.draft.edit(doc);
  const [first] = ids;
  if (first) editor.board.goTo(first);
  editor.board.select(ids);
}

export const pasteText = async (editor: Editor, text: string, at: Position) => insert(editor, await readFile(text), at);

/** Pasting by key goes through the browser's event, which needs no permission. */
export function usePaste(editor: Editor) {
  useEffect(() => {
    const onPaste = (event: ClipboardEvent) => {
      const text = event.clipboardData?.getData("text/plain");
      if (text && !event.defaultPrevented && !isTyping(event) && !inOverlay(event))
        void attempt(() => pasteText(editor, text, editor.board.spot()));
    };
    addEventListener("paste", onPaste);
    return () => removeEventListener("paste", onPaste);
  }, [editor]);
}
