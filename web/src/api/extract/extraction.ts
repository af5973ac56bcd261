/** One run of `extract`: asks the model about each piece of the text, and merges the answers. */

import type { Outline } from "../../chat/outline.ts";
import { budgetCut } from "../../decode/denial.ts";
import { WebConstrainError } from "../../errors.ts";
import type { ChatEngine } from "../types.ts";
import { Asker, type Reply } from "./asker.ts";
import { type Written, weighed } from "./evidence.ts";
import { Leaf, leavesOf, partsOf, type Tree, treeOf } from "./findings.ts";
import { merged } from "./merge.ts";
import { pieceFrom, type Source, startAfter } from "./pieces.ts";
import { ProgressReporter, sourcesByPointer } from "./progress.ts";
import { pruned } from "./prune.ts";
import { type Question, Questions } from "./questions.ts";
import { withField } from "./second-look.ts";
import type { Extracted, ExtractOptions } from "./types.ts";

/** In characters. It shrinks for as long as the window has no room for a piece and its answer. */
const PIECE_LENGTH = 6000;
const MIN_PIECE_LENGTH = 200;

const NOTHING: Reply = { value: {}, finished: new Set(), confidence: {}, text: "", cut: [] };

export class Extraction {
  readonly #questions: Questions;
  readonly #asker: Asker;
  readonly #progress: ProgressReporter;
  #found?: Tree;
  /** Why some piece had no value that fits. It matters only if no other piece makes up for it. */
  #noQuote?: unknown;

  constructor(
    engine: ChatEngine,
    private readonly outline: Outline,
    private readonly text: string,
    private readonly options: ExtractOptions,
  ) {
    this.#questions = new Questions(outline, options.unquoted ?? []);
    this.#asker = new Asker(engine, this.#questions.shown, options);
    this.#progress = new ProgressReporter(text.length, options.onProgress);
  }

  async run(): Promise<Omit<Extracted<unknown>, "value">> {
    const { text, outline } = this;
    this.#progress.report(undefined, 0);
    for (let start = 0, length = PIECE_LENGTH; start < text.length; ) {
      const piece = pieceFrom(text, start, length);
      const size = piece.end - start;
      if (text.slice(start, piece.end).trim()) {
        const tree = await this.#read(piece, size >= 2 * MIN_PIECE_LENGTH);
        if (tree === undefined) {
          length = Math.ceil(size * 0.6);
          continue;
        }
        this.#found = this.#joined(tree, piece);
      }
      if (piece.end === text.length) break;
      this.#progress.report(this.#found, piece.end);
      start = startAfter(text, piece);
    }
    const found = this.#found === undefined ? emptyOf(outline) : this.#found;
    const leaves = [...partsOf(found)].filter((part): part is [string, Leaf] => part[1] instanceof Leaf);
    if (this.#noQuote && leaves.some(([, leaf]) => leaf.kind === "quote" && !leaf.source))
      throw this.#noQuote;
    this.#progress.report(found, text.length);
    return {
      ...this.#asker.report,
      text: JSON.stringify(found),
      sources: sourcesByPointer(found),
      unsourced: leaves.filter(([, leaf]) => !leaf.source).map(([pointer]) => pointer),
      confidence: Object.fromEntries(leaves.map(([pointer, leaf]) => [pointer, leaf.confidence])),
    };
  }

  /** Undefined if the piece has to be shorter. */
  async #read(piece: Source, canShrink: boolean): Promise<Tree | undefined> {
    const { outline, options } = this;
    const replies: Reply[] = [];
    const written = await this.#ask(piece, replies).catch((error) => {
      if (!canShrink || !overflowsWindow(error)) throw error;
    });
    if (!written) return undefined;
    for (const reply of replies.filter(({ cut }) => cut.length > 0)) {
      if (!rambles(this.#weighed(reply, piece))) {
        if (canShrink && options.max_tokens == null) return undefined;
        if (options.extra_body?.webconstrain?.onCut !== "report") throw budgetCut(reply.text, reply.cut);
      }
      const { report } = this.#asker;
      Object.assign(report, { budgetShaped: true, cut: [...new Set([...report.cut, ...reply.cut])] });
    }
    return pruned(this.#weighed(written, piece), outline, (value) => outline.fits(value));
  }

  /** Adds to `replies` those that have to be whole. */
  async #ask(piece: Source, replies: Reply[]): Promise<Written> {
    const { outline, options } = this;
    const text = this.text.slice(piece.start, piece.end);
    const isOnlyAnswer = text === this.text && !this.#questions.mayFollowUp;
    const show = (written: Written) => {
      if (!options.onProgress) return;
      const draft = pruned(this.#weighed(written, piece), outline, () => true);
      this.#progress.report(this.#joined(draft, piece), piece.start, isOnlyAnswer);
    };
    const ask = (question: Question, unquoted: readonly string[]) =>
      this.#asker.ask(question, { text, unquoted }, show);

    const question = this.#questions.form(text);
    let written: Written = NOTHING;
    if (question) {
      let lacksQuote = false;
      const form = await ask(question, options.unquoted ?? []).catch((error) => {
        if (Object(error).code !== "no-quote" || text === this.text) throw error;
        this.#noQuote ??= error;
        lacksQuote = true;
        return ask(question, [""]);
      });
      replies.push(form);
      written = form;
      if (lacksQuote) return written;
    }
    for (const field of this.#questions.fields(text, written)) {
      const earlier = written;
      const withList = (list: Written) => show(withField(earlier, field.key, list, outline));
      const isList = field.maxTokens === undefined;
      const reply = await this.#asker.ask(field, { text, unquoted: [] }, isList ? withList : undefined);
      if (isList) replies.push(reply);
      if (isList || reply.cut.length === 0) written = withField(earlier, field.key, reply, outline);
      show(written);
    }
    return written;
  }

  #weighed(written: Written, piece: Source): Tree {
    const { text, outline, options } = this;
    return weighed(written, { text, piece, outline, unquoted: options.unquoted ?? [] });
  }

  #joined(tree: Tree, piece: Source): Tree {
    return this.#found === undefined ? tree : merged(this.#found, tree, this.outline, piece.start);
  }
}

/** The second is web-llm's own error. */
function overflowsWindow(error: unknown): boolean {
  const { code, path, name } = Object(error);
  return (code === "budget-too-small" && path === "/messages") || name === "ContextWindowSizeExceededError";
}

/** A model that goes round in circles would fill any budget, and has said what it knows. */
function rambles(tree: Tree): boolean {
  const leaves = leavesOf(tree);
  return (
    new Set(leaves.filter((leaf) => leaf.isSupported).map(({ source }) => source?.start)).size <
    leaves.length / 4
  );
}

/** For a text with nothing in it, which needs no model. */
function emptyOf(outline: Outline): Tree {
  const value = outline.empty();
  if (value !== undefined) return treeOf(value);
  const message =
    "The text is empty, but the schema requires a value. Pass a text, or make the required fields optional.";
  throw new WebConstrainError("no-quote", message);
}
