/** The CodeMirror editor, with findings marked in place. Tab leaves it, and Undo is the page's. */

import { defaultKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import type { PlacedFinding } from "../constraint/build.ts";
import { spliceBetween } from "../format.ts";
import type { Span } from "../json-tree.ts";
import type { Kind } from "../workspace/work.ts";
import { LANGUAGES } from "./languages.ts";
import { theme } from "./theme.ts";

export class Editor {
  private readonly view: EditorView;
  private readonly language = new Compartment();
  private draft = "";

  constructor(parent: HTMLElement, onEdit: (source: string) => void) {
    this.view = new EditorView({
      parent,
      extensions: [
        lineNumbers(),
        bracketMatching(),
        indentOnInput(),
        keymap.of(defaultKeymap),
        theme,
        this.language.of([]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Constraint source" }),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          const isShown = transactions.some((transaction) => transaction.isUserEvent("show"));
          if (docChanged && !isShown) onEdit(state.doc.toString());
        }),
      ],
    });
  }

  /** Within one draft, as after Undo, the caret goes to what changed. Another draft opens at its top. */
  show(kind: Kind, preset: string, source: string): void {
    const isSameDraft = this.draft === `${kind}/${preset}`;
    const shown = this.view.state.doc.toString();
    if (isSameDraft && source === shown) return;
    this.draft = `${kind}/${preset}`;
    const changes = spliceBetween(shown, this.view.state.toText(source).toString());
    this.view.dispatch({
      changes,
      selection: { anchor: isSameDraft ? changes.from + changes.insert.length : 0 },
      effects: this.language.reconfigure(LANGUAGES[kind]),
      userEvent: "show",
      scrollIntoView: this.view.hasFocus,
    });
    if (!isSameDraft) this.view.scrollDOM.scrollTop = 0;
  }

  mark(findings: readonly PlacedFinding[]): void {
    const { state } = this.view;
    const diagnostics = findings.flatMap(({ span, level, message }) => {
      if (!span || span.to > state.doc.length) return [];
      return { ...span, severity: level === "error" ? level : ("warning" as const), message };
    });
    // The list of findings takes its room from the editor, perhaps that of the caret's line.
    this.view.dispatch(setDiagnostics(state, diagnostics), { scrollIntoView: this.view.hasFocus });
  }

  reveal({ from, to }: Span): void {
    const end = this.view.state.doc.length;
    const selection = { anchor: Math.min(from, end), head: Math.min(to, end) };
    this.view.dispatch({ selection, scrollIntoView: true });
    this.view.focus();
  }
}
