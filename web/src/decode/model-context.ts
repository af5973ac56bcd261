/** What the model reads: the prompt and the reply so far, whose JSON it may be shown in a layout of its own. */

import { MAX_DRAFT_TOKENS } from "./drafter.ts";
import { type Host, type Input, sizeOf } from "./host.ts";
import { IndentedView } from "./indented-view.ts";
import type { Wish } from "./wishes.ts";

export class ModelContext {
  readonly inputs: Input[];
  /** `ids` are the reply's tokens from the input `start` on, and the view has taken the first `shownCount`. */
  #shown?: { view: IndentedView; start: number; ids: number[]; shownCount: number };

  constructor(
    private readonly host: Host,
    prompt: readonly Input[],
  ) {
    this.inputs = [...prompt];
  }

  /** The reply's JSON begins with the next token. */
  indentBy(indent: string): void {
    const view = new IndentedView(this.host.bundle, (text) => this.host.encode(text), indent);
    this.#shown = { view, start: this.inputs.length, ids: [], shownCount: 0 };
  }

  /** A token of the reply. It is sure to be among the inputs only after `catchUp`. */
  push(id: number): void {
    (this.#shown?.ids ?? this.inputs).push(id);
  }

  /** Indents all the new tokens together, so that they are split as the tokenizer would split them. */
  catchUp(wish?: Wish): void {
    const shown = this.#shown;
    if (!shown || shown.shownCount === shown.ids.length) return;
    const { view, start, ids } = shown;
    const isJson = view.add(ids.slice(shown.shownCount), wish);
    this.inputs.length = start;
    // Only the reply's own tokens are sure to fit the window, along with a draft or a look ahead.
    const fits = sizeOf(this.inputs) + view.tokens.length + MAX_DRAFT_TOKENS < this.host.contextWindow;
    for (const id of isJson && fits ? view.tokens : ids) this.inputs.push(id);
    shown.shownCount = ids.length;
    if (!isJson || !fits) this.#shown = undefined;
  }

  /** What the model would read of a draft. */
  preview(draft: number[]): number[] {
    return this.#shown && draft.length > 0
      ? this.#shown.view.preview(draft).slice(0, MAX_DRAFT_TOKENS)
      : draft;
  }
}
