/** Dresses CodeMirror in the page's colours, which follow light and dark by themselves. */

import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const marked = (tone: string) => ({
  backgroundImage: "none",
  backgroundColor: `var(--${tone}-tint)`,
  textDecoration: `underline wavy var(--${tone}) 1px`,
  textDecorationSkipInk: "none",
  textUnderlineOffset: "3px",
});

export const theme = [
  EditorView.theme({
    "&": { height: "100%", backgroundColor: "var(--well)", fontSize: "13px" },
    "&.cm-focused": { outline: "none", boxShadow: "inset 3px 0 var(--accent)" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.7" },
    ".cm-content": { padding: "10px 0", caretColor: "var(--ink)" },
    ".cm-gutters": { backgroundColor: "transparent", color: "var(--muted)", border: "none" },
    ".cm-lineNumbers .cm-gutterElement": { minWidth: "38px", paddingRight: "8px" },
    "&.cm-focused .cm-matchingBracket": { backgroundColor: "var(--accent-tint-2)" },
    ".cm-lintRange-error": marked("bad"),
    ".cm-lintRange-warning": marked("warn"),
    ".cm-tooltip": {
      maxWidth: "min(460px, 90vw)",
      overflow: "hidden",
      border: "1px solid var(--line-strong)",
      borderRadius: "var(--radius)",
      backgroundColor: "var(--card)",
    },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.propertyName, color: "var(--blue)" },
      { tag: tags.string, color: "var(--accent)" },
      { tag: tags.number, color: "var(--warn)" },
      { tag: [tags.bool, tags.null, tags.keyword], color: "var(--violet)" },
      { tag: [tags.comment, tags.punctuation], color: "var(--muted)" },
    ]),
  ),
];
