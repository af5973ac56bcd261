/** The CodeMirror editor, with findings marked in place. Tab is left alone, so it leaves the editor. */

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import type { Finding } from "../../src/index.ts";
import type { Kind } from "../settings.ts";
import { LANGUAGES } from "./languages.ts";
import { locator, type Span } from "./locate.ts";
import { theme } from "./theme.ts";

export class Editor {
  private readonly view: EditorView;
  private readonly language = new Compartment();
  private kind?: Kind;

  constructor(parent: HTMLElement, onEdit: (source: string) => void) {
    this.view = new EditorView({
      parent,
      extensions: [
        lineNumbers(),
        history(),
        bracketMatching(),
        indentOnInput(),
        keymap.of([...defaultKeymap, ...historyKeymap]),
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

  /** Replaces the text as an edit that can be undone, so that a preset never costs the user their work. */
  show(kind: Kind, source: string): void {
    const { doc } = this.view.state;
    if (kind === this.kind && source === doc.toString()) return;
    this.kind = kind;
    this.view.dispatch({
      changes: { from: 0, to: doc.length, insert: source },
      selection: { anchor: 0 },
      effects: this.language.reconfigure(LANGUAGES[kind]),
      userEvent: "show",
      scrollIntoView: true,
    });
  }

  /** Underlines each finding, and returns where. */
  mark(findings: readonly Finding[]): Span[] {
    const { state } = this.view;
    const locate = locator(state.doc, this.kind === "schema" || this.kind === "tools");
    const diagnostics = findings.map((finding) => ({
      ...locate(finding),
      severity: finding.level === "error" ? ("error" as const) : ("warning" as const),
      message: finding.message,
    }));
    this.view.dispatch(setDiagnostics(state, diagnostics));
    return diagnostics;
  }

  reveal({ from, to }: Span): void {
    const end = this.view.state.doc.length;
    const selection = { anchor: Math.min(from, end), head: Math.min(to, end) };
    this.view.dispatch({ selection, scrollIntoView: true });
    this.view.focus();
  }
}
