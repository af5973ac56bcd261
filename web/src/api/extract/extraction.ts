/** One run of `extract`: asks the model about each piece of the text, and merges the answers. */

import { nextTask } from "../../bundle/slices.ts";
import { type Rows, rowsOf } from "../../chat/examples/rows.ts";
import type { Outline } from "../../chat/outline.ts";
import { budgetCut } from "../../decode/denial.ts";
import { WebConstrainError } from "../../errors.ts";
import type { ChatEngine } from "../types.ts";
import { Asker, type Reply } from "./asker.ts";
import { type Written, weighed } from "./evidence.ts";
import { Leaf, leavesOf, partsOf, type Tree, treeOf } from "./findings.ts";
import { KnownNames } from "./known-names.ts";
import { type LaterPiece, merged } from "./merge.ts";
import { pieceFrom, type Source, startAfter } from "./pieces.ts";
import { ProgressReporter, sourcesByPointer } from "./progress.ts";
import { pruned } from "./prune.ts";
import { Questions } from "./questions.ts";
import { finalRows, makeFinalBefore } from "./rows.ts";
import { withField } from "./second-look.ts";
import type { Extracted, ExtractOptions } from "./types.ts";

/** In characters. It shrinks for as long as the window has no room for a piece and its answer. */
const PIECE_LENGTH = 6000;
const MIN_PIECE_LENGTH = 200;

const NOTHING: Reply = { value: {}, finished: new Set(), confidence: {}, text: "", cut: [] };

export class Extraction {
  readonly #questions: Questions;
  readonly #examples: Rows;
  readonly #asker: Asker;
  readonly #progress: ProgressReporter;
  #found?: Tree;
  /** What the model has so far written about the piece that it is reading. */
  #written: Written = NOTHING;
  /** Why some piece had no value that fits. It matters only if no other piece makes up for it. */
  #noQuote?: unknown;

  constructor(
    engine: ChatEngine,
    private readonly outline: Outline,
    private readonly text: string,
    private readonly options: ExtractOptions,
  ) {
    this.#examples = rowsOf(options.examples ?? options.extra_body?.webconstrain?.examples ?? []);
    this.#questions = new Questions(outline, options.unquoted ?? [], this.#examples.length > 0);
    this.#asker = new Asker(engine, { ...options, examples: options.examples && this.#examples });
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
          const rows = finalRows(this.#draft(piece));
          if (rows) this.#found = this.#joined(rows, piece);
          length = Math.ceil(size * 0.6);
          continue;
        }
        this.#found = this.#joined(tree, piece);
      }
      if (piece.end === text.length) break;
      start = startAfter(text, piece);
      makeFinalBefore(start, this.#found ?? null, outline);
      this.#progress.report(this.#found, piece.end);
      // An answer that the grammar forces takes no pass of the model, and so would leave no time to hear of an abort.
      await nextTask();
    }
    const found = this.#found === undefined ? emptyOf(outline) : this.#found;
    const leaves = [...partsOf(found)].filter((part): part is [string, Leaf] => part[1] instanceof Leaf);
    if (this.#noQuote && leaves.some(([, leaf]) => leaf.isMadeUp)) throw this.#noQuote;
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
    try {
      await this.#ask(piece, replies);
    } catch (error) {
      if (canShrink && overflowsWindow(error)) return undefined;
      throw error;
    }
    for (const reply of replies.filter(({ cut }) => cut.length > 0)) {
      if (!rambles(this.#weighed(reply, piece))) {
        if (canShrink && options.max_tokens == null) return undefined;
        if (options.extra_body?.webconstrain?.onCut !== "report") throw budgetCut(reply.text, reply.cut);
      }
      const { report } = this.#asker;
      Object.assign(report, { budgetShaped: true, cut: [...new Set([...report.cut, ...reply.cut])] });
    }
    return pruned(this.#weighed(this.#written, piece), outline, (value) => outline.fits(value));
  }

  /** Adds to `replies` those that have to be whole. */
  async #ask(piece: Source, replies: Reply[]): Promise<void> {
    const { outline, options } = this;
    const text = this.text.slice(piece.start, piece.end);
    const show = (written: Written) => {
      this.#written = written;
      if (!options.onProgress) return;
      const draft = this.#joined(this.#draft(piece), { ...piece, isDraft: true });
      this.#progress.report(draft, piece.start);
    };

    this.#written = NOTHING;
    const question = this.#questions.form(text);
    let lacksQuote = false;
    if (question) {
      const ask = (unquoted: readonly string[]) => this.#asker.ask(question, { text, unquoted }, show);
      const form = await ask(options.unquoted ?? []).catch((error) => {
        if (Object(error).code !== "no-quote" || text === this.text) throw error;
        this.#noQuote ??= error;
        lacksQuote = true;
        return ask([""]);
      });
      replies.push(form);
      const names = await KnownNames.of(this.#examples, this.#questions.lists);
      show(lacksQuote ? form : names.addTo(form, text, outline));
    }
    for (const field of this.#questions.fields(text, this.#written)) {
      const isList = field.maxTokens === undefined;
      if (lacksQuote && !isList) continue;
      const earlier = this.#written;
      const add = (answer: Written) =>
        show(withField(earlier, field.key, answer, outline, this.#questions.hasExamples));
      const asking = this.#asker.ask(field, { text, unquoted: [] }, isList ? add : undefined);
      const reply = await (isList ? asking : asking.catch(throwUnlessUnanswerable));
      if (!reply) continue;
      if (isList) replies.push(reply);
      if (isList || (reply.cut.length === 0 && !this.#losesSource(field.key, reply, piece))) add(reply);
    }
  }

  /**
   * A second answer that the text lacks is a slip, such as 2023 for 2031, and counts for nothing against one that it has.
   * Only an invented number tells something: that its field may be absent.
   */
  #losesSource(key: string, reply: Reply, piece: Source): boolean {
    const mayBeEmpty = !this.outline.required.includes(key) || this.outline.child(key).fits(null);
    if (mayBeEmpty && typeof Object(reply.value)[key] === "number") return false;
    const sourceIn = (written: Written) => Object(this.#weighed(written, piece))[key]?.source;
    return !sourceIn(reply) && Boolean(sourceIn(this.#written));
  }

  #draft(piece: Source): Tree {
    return pruned(this.#weighed(this.#written, piece), this.outline, () => true);
  }

  #weighed(written: Written, piece: Source): Tree {
    const { text, outline, options } = this;
    return weighed(written, { text, piece, outline, unquoted: options.unquoted ?? [] });
  }

  #joined(tree: Tree, piece: LaterPiece): Tree {
    return this.#found === undefined ? tree : merged(this.#found, tree, this.outline, piece);
  }
}

/** A second look rules out null and has few tokens, so no answer may fit it. The first one then stands. */
function throwUnlessUnanswerable(error: unknown): undefined {
  const { code, path } = Object(error);
  if (code !== "no-quote" && !(code === "budget-too-small" && path === "/max_tokens")) throw error;
}

/** The second is web-llm's own error. */
function overflowsWindow(error: unknown): boolean {
  const { code, path, name } = Object(error);
  return (code === "budget-too-small" && path === "/messages") || name === "ContextWindowSizeExceededError";
}

/** A model that goes round in circles would fill any budget, and has said what it knows. */
function rambles(tree: Tree): boolean {
  const leaves = leavesOf(tree);
  const supported = leaves.filter((leaf) => leaf.isSupported);
  return new Set(supported.map(({ source, value }) => source?.start ?? value)).size < leaves.length / 4;
}

/** For a text with nothing in it, which needs no model. */
function emptyOf(outline: Outline): Tree {
  const value = outline.empty();
  if (value !== undefined) return treeOf(value);
  const message =
    "The text is empty, but the schema requires a value. Pass a text, or make the required fields optional.";
  throw new WebConstrainError("no-quote", message);
}
