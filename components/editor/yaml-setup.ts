import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { notesField } from "./notes";

const colours = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: "var(--color-accent)" },
  { tag: tags.string, color: "var(--color-good)" },
  { tag: [tags.labelName, tags.typeName], color: "var(--color-warn)" },
  { tag: [tags.comment, tags.meta, tags.separator], color: "var(--color-muted)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "inherit", lineHeight: "1.25rem" },
  ".cm-content": { caretColor: "var(--color-ink)", outline: "none", padding: "0.5rem 0" },
  ".cm-gutters": { backgroundColor: "var(--color-canvas)", color: "var(--color-muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "2.5rem", paddingRight: "0.5rem" },
  ".cm-placeholder": { color: "var(--color-muted)" },
  ".cm-specialChar": { color: "var(--color-bad)" },
  ".cm-panels": { backgroundColor: "var(--color-sunken)", color: "inherit", borderColor: "var(--color-line)" },
  ".cm-panel.cm-search": { fontFamily: "var(--font-sans)", padding: "0.25rem 2rem 0.25rem 0.5rem" },
  ".cm-panel.cm-search label": {
    display: "inline-flex",
    verticalAlign: "middle",
    alignItems: "center",
    gap: "0.125rem",
    fontSize: "inherit",
  },
  ".cm-panel.cm-search [name=close]": { top: "0.375rem", right: "0.375rem", width: "1.5rem", fontSize: "1.125rem" },
  ".cm-textfield, .cm-button": {
    background: "var(--color-canvas)",
    borderColor: "var(--color-line-strong)",
    borderRadius: "0.375rem",
    fontSize: "inherit",
  },
});

/** Tab is left unbound, so that it still moves the focus. Ctrl-] and Ctrl-[ indent. */
export const yamlSetup: Extension = [
  lineNumbers(),
  highlightSpecialChars(),
  history(),
  search({ top: true, scrollToMatch: (match) => EditorView.scrollIntoView(match, { yMargin: 80 }) }),
  keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
  yaml(),
  syntaxHighlighting(colours),
  EditorView.lineWrapping,
  // A dropped file is the page's to read. CodeMirror would paste it in as UTF-8, whatever its encoding.
  EditorView.domEventHandlers({ drop: (event) => event.dataTransfer?.types.includes("Files") }),
  notesField,
  theme,
];
