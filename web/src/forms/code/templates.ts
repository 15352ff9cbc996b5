import {
  autocompletion,
  type Completion,
  type CompletionContext,
  insertCompletionText,
} from "@codemirror/autocomplete";
import { Decoration, EditorView } from "@codemirror/view";
import { templateRanges } from "@/graph/references";
import { openTemplate, suggest } from "../completion";
import { EXPRESSION_TYPE, type Vocabulary } from "../scope";

const BOOST = { data: 3, root: 2, secret: 1, function: 0 };

/** Completes inside `{{` and `<<`, or everywhere in a field that is one bare expression. */
export function templateCompletion(bare: boolean, vocabulary: () => Promise<Vocabulary>) {
  const complete = async ({ state, pos, explicit }: CompletionContext) => {
    const before = state.sliceDoc(Math.max(0, pos - 2000), pos);
    const open = bare ? { source: before, closer: "" } : openTemplate(before);
    if (!open || !(explicit || /^\s*$|[\w.$]$|\$\(['"]?[\w-]*$/.test(open.source))) return null;
    const { typed, replaces, suggestions } = await suggest(open.source, await vocabulary());
    const options = suggestions.map(
      ({ label, insert, kind, detail, info }): Completion => ({
        label,
        detail,
        info,
        boost: BOOST[kind],
        apply(view, _completion, _from, to) {
          const rest = view.state.sliceDoc(to, view.state.doc.lineAt(to).to);
          const closed = rest.split(/\{\{|<</)[0]?.includes(open.closer);
          // After `?.` a bracket keeps the dot.
          const keepsDot = insert.startsWith("[") && view.state.sliceDoc(pos - replaces - 1, pos - replaces) === "?";
          view.dispatch(insertCompletionText(view.state, keepsDot ? `.${insert}` : insert, pos - replaces, to));
          const padding = open.source.startsWith(" ") ? " " : "";
          if (!closed)
            view.dispatch({ changes: { from: view.state.selection.main.head, insert: padding + open.closer } });
        },
      }),
    );
    return { from: pos - typed.length, options };
  };
  return autocompletion({ override: [complete], icons: false, activateOnTypingDelay: 30, interactionDelay: 0 });
}

const mark = Decoration.mark({ class: "cm-template" });

export const templateMarks = EditorView.outerDecorations.compute(["doc"], (state) =>
  Decoration.set(templateRanges(state.doc.toString()).map(({ from, to }) => mark.range(from, to))),
);

/** Turns a value dragged from the data panes into its template. */
export const templateDrop = (bare: boolean, json: boolean) =>
  EditorView.domEventHandlers({
    drop(event, view) {
      const expression = event.dataTransfer?.getData(EXPRESSION_TYPE);
      if (!expression) return false;
      const from = view.posAtCoords({ x: event.clientX, y: event.clientY }, false);
      const before = view.state.sliceDoc(0, from);
      let insert = bare || openTemplate(before) ? expression : `{{ ${expression} }}`;
      const outsideString = !before.replace(/"(?:[^"\\]|\\.)*"/g, "").includes('"');
      if (json && /^\s*[[{]/.test(before) && outsideString && insert !== expression) insert = JSON.stringify(insert);
      view.dispatch({ changes: { from, insert }, selection: { anchor: from + insert.length } });
      view.focus();
      return true;
    },
  });
