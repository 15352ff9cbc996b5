import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const colour = (name: string) => `var(--color-${name})`;

export const theme = [
  EditorView.theme({
    "&": { fontSize: "12px", maxHeight: "20rem" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--font-mono)", fontVariantLigatures: "none", lineHeight: "18px" },
    ".cm-content": { padding: "6px 0", caretColor: colour("ink"), minHeight: "var(--editor-height, 0)" },
    ".cm-line": { padding: "0 9px" },
    ".cm-placeholder": { color: colour("muted"), fontStyle: "italic" },
    ".cm-dropCursor": { borderLeftColor: colour("accent") },
    ".cm-gutters": { background: "transparent", color: colour("muted"), borderColor: colour("line") },
    ".cm-template, .cm-template *": { color: colour("accent") },
    ".cm-template": {
      background: `color-mix(in srgb, ${colour("accent-bright")} 12%, transparent)`,
      borderRadius: "3px",
      padding: "1px 0",
    },
    ".cm-tooltip": {
      background: colour("raised"),
      border: `1px solid ${colour("line")}`,
      borderRadius: "8px",
      boxShadow: "var(--shadow-float)",
      fontSize: "12px",
    },
    ".cm-tooltip.cm-tooltip-autocomplete > ul": {
      fontFamily: "var(--font-mono)",
      padding: "4px",
      maxHeight: "15rem",
      maxWidth: "28rem",
    },
    ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "4px 8px", borderRadius: "5px" },
    ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": {
      background: colour("hover"),
      color: colour("ink"),
    },
    ".cm-completionMatchedText": { textDecoration: "none", color: colour("accent"), fontWeight: "600" },
    ".cm-completionDetail": {
      color: colour("muted"),
      fontStyle: "normal",
      fontFamily: "var(--font-sans)",
      marginLeft: "12px",
    },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.bool, tags.null], color: colour("violet") },
      { tag: tags.string, color: colour("warn") },
      { tag: [tags.number, tags.function(tags.variableName), tags.typeName], color: colour("info") },
      { tag: tags.comment, color: colour("muted"), fontStyle: "italic" },
    ]),
  ),
];
