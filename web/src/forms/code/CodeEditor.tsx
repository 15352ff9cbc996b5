import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, type LanguageSupport, syntaxTree } from "@codemirror/language";
import { type Diagnostic, linter } from "@codemirror/lint";
import { Annotation, Compartment, EditorState, type Extension, StateEffect, Transaction } from "@codemirror/state";
import { dropCursor, EditorView, keymap, lineNumbers, placeholder as showPlaceholder } from "@codemirror/view";
import { useContext, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { nonce } from "@/ui/nonce";
import { FormContext, type Vocabulary } from "../scope";
import { templateCompletion, templateDrop, templateMarks } from "./templates";
import { theme } from "./theme";

export interface CodeEditorProps {
  label: string;
  text: string;
  onChange: (text: string) => void;
  /** Whether the text holds templates, is one bare expression, or neither. */
  syntax: "template" | "expression" | "literal";
  language?: string;
  multiline?: boolean;
  placeholder?: string;
  invalid?: boolean;
}

const LANGUAGES: Record<string, () => Promise<LanguageSupport>> = {
  json: async () => (await import("@codemirror/lang-json")).json(),
  javascript: async () => (await import("@codemirror/lang-javascript")).javascript({ typescript: true }),
  sql: async () => (await import("@codemirror/lang-sql")).sql(),
};

const fromOutside = Annotation.define<boolean>();
const attributes = new Compartment();

const syntaxErrors = linter(({ state }) => {
  const found: Diagnostic[] = [];
  syntaxTree(state).iterate({
    enter({ type, from, to }) {
      if (type.isError && state.doc.length) found.push({ from, to, severity: "error", message: "Syntax error" });
    },
  });
  return found.slice(0, 1);
});

type Setup = Pick<CodeEditorProps, "syntax" | "language" | "multiline" | "placeholder">;

function extensionsFor({ syntax, language, multiline, placeholder }: Setup, vocabulary?: () => Promise<Vocabulary>) {
  const bare = syntax === "expression";
  const extensions: Extension[] = [
    theme,
    history(),
    dropCursor(),
    attributes.of([]),
    EditorView.cspNonce.of(nonce),
    EditorView.lineWrapping,
    keymap.of([
      { key: "Tab", run: acceptCompletion },
      { key: "Enter", run: () => !multiline, shift: () => !multiline },
      ...closeBracketsKeymap,
      // Mod-Enter is left to the page, where it runs the pipeline.
      ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
      ...historyKeymap,
    ]),
  ];
  if (placeholder) extensions.push(showPlaceholder(placeholder));
  // A value copied from a terminal or a sheet brings its line end along.
  if (!multiline) extensions.push(EditorView.clipboardInputFilter.of((text) => text.replace(/[\r\n]+$/, "")));
  if (language && multiline) extensions.push(bracketMatching(), indentOnInput());
  if (language && multiline && language !== "json" && language !== "markdown")
    extensions.push(lineNumbers(), closeBrackets());
  if (syntax === "literal") return [extensions, autocompletion({ icons: false }), language ? syntaxErrors : []];
  if (vocabulary) extensions.push(templateCompletion(bare, vocabulary));
  return [extensions, templateDrop(bare, language === "json"), bare ? [] : templateMarks];
}

export default function CodeEditor({
  label,
  text,
  onChange,
  syntax,
  language,
  multiline,
  placeholder,
  invalid,
}: CodeEditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const { vocabulary } = useContext(FormContext);
  const changed = useEffectEvent(onChange);
  const currentText = useEffectEvent(() => text);

  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((each) => each.annotation(fromOutside))) changed(state.doc.toString());
    });
    const extensions = [extensionsFor({ syntax, language, multiline, placeholder }, vocabulary), listener];
    const view = new EditorView({
      parent: host.current ?? undefined,
      state: EditorState.create({ doc: currentText(), extensions }),
    });
    editor.current = view;
    // Without its language the field still edits, only uncoloured.
    LANGUAGES[language ?? ""]?.().then(
      (support) => view.dispatch({ effects: StateEffect.appendConfig.of(support) }),
      console.warn,
    );
    return () => view.destroy();
  }, [syntax, language, multiline, placeholder, vocabulary]);

  useLayoutEffect(() => {
    const view = editor.current;
    if (!view || view.state.doc.toString() === text) return;
    const annotations = [fromOutside.of(true), Transaction.addToHistory.of(false)];
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text }, annotations });
  }, [text]);

  useEffect(() => {
    const described = { "aria-label": label, "aria-invalid": String(Boolean(invalid)), tabindex: "0" };
    editor.current?.dispatch({ effects: attributes.reconfigure(EditorView.contentAttributes.of(described)) });
  });

  return <div ref={host} />;
}
