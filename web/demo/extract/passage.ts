/** The box for the text to read, with each source marked in place. CodeMirror draws only the lines that are in sight. */

import { defaultKeymap } from "@codemirror/commands";
import { Compartment } from "@codemirror/state";
import { Decoration, EditorView, keymap, placeholder, WidgetType } from "@codemirror/view";
import type { Source } from "../../src/api/extract/types.ts";
import { h } from "../dom.ts";
import { spliceBetween } from "../format.ts";

/** A field's name beside its source. The name is styling, so it is never taken for part of the text. */
class Label extends WidgetType {
  constructor(private readonly pointer: string) {
    super();
  }

  override eq({ pointer }: Label): boolean {
    return pointer === this.pointer;
  }

  toDOM(): HTMLElement {
    const name = this.pointer.slice(1) || "value";
    return h("span", { class: "label", "data-field": this.pointer, "data-name": name });
  }
}

export class Passage {
  private readonly view: EditorView;
  private readonly marks = new Compartment();
  private sources: Record<string, Source> = {};

  /** `onCaret` gets the pointers of the sources that the caret has come into. */
  constructor(parent: HTMLElement, onEdit: (text: string) => void, onCaret: (pointers: string[]) => void) {
    this.view = new EditorView({
      parent,
      extensions: [
        keymap.of(defaultKeymap),
        placeholder("Paste an email, a receipt or a contract"),
        this.marks.of([]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Text to read" }),
        EditorView.updateListener.of(({ docChanged, selectionSet, state, transactions }) => {
          if (transactions.some((transaction) => transaction.isUserEvent("show"))) return;
          if (docChanged) return onEdit(this.text);
          if (!selectionSet) return;
          const { head } = state.selection.main;
          const around = Object.entries(this.sources).filter(
            ([, { start, end }]) => start <= head && head <= end,
          );
          onCaret(around.map(([pointer]) => pointer));
        }),
      ],
    });
  }

  /** Each line break is one "\n" here, whatever was given. Sources are places in this text. */
  get text(): string {
    return this.view.state.doc.toString();
  }

  show(text: string): void {
    const changes = spliceBetween(this.text, this.view.state.toText(text).toString());
    if (changes.from === changes.to && !changes.insert) return;
    this.sources = {};
    this.view.dispatch({
      changes,
      selection: { anchor: changes.from + changes.insert.length },
      effects: this.marks.reconfigure([]),
      userEvent: "show",
    });
  }

  mark(sources: Record<string, Source>, lit: readonly string[]): void {
    this.sources = sources;
    const ranges = Object.entries(sources).flatMap(([pointer, { start, end }]) => {
      const attributes = { "data-field": pointer, class: lit.includes(pointer) ? "lit" : "" };
      const label = Decoration.widget({ widget: new Label(pointer), side: 1 }).range(end);
      return start < end ? [Decoration.mark({ tagName: "mark", attributes }).range(start, end), label] : [];
    });
    this.view.dispatch({
      effects: this.marks.reconfigure(EditorView.decorations.of(Decoration.set(ranges, true))),
    });
  }

  reveal(pointer: string): void {
    const source = this.sources[pointer];
    if (source) this.view.dispatch({ effects: EditorView.scrollIntoView(source.start, { yMargin: 40 }) });
  }
}
