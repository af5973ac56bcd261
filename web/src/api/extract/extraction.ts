/** One run of `extract`: asks the model about each piece of the text, and merges the answers. */

import type { Outline } from "../../chat/outline.ts";
import { budgetCut } from "../../decode/denial.ts";
import { WebConstrainError } from "../../errors.ts";
import type { Constraint } from "../../types.ts";
import { stream } from "../helpers.ts";
import type { Answer, ChatEngine } from "../types.ts";
import { askedSchema } from "./asked-schema.ts";
import { type Written, weighed } from "./evidence.ts";
import { Leaf, leavesOf, partsOf, type Tree, treeOf } from "./findings.ts";
import { merged } from "./merge.ts";
import { pieceFrom, type Source, startAfter } from "./pieces.ts";
import { ProgressReporter, sourcesByPointer } from "./progress.ts";
import { pruned } from "./prune.ts";
import type { Extracted, ExtractOptions } from "./types.ts";

/** In characters. It is halved for as long as the window has no room for a piece and its answer. */
const PIECE_LENGTH = Number(process.env.PIECE ?? 6000);
const MIN_PIECE_LENGTH = 200;

type PieceAnswer = Answer<unknown> & Written;

export class Extraction {
  readonly #schema: string;
  readonly #progress: ProgressReporter;
  readonly #report = {
    budgetShaped: false,
    cut: [] as string[],
    forcedTokens: 0,
    draftedTokens: 0,
    passes: 0,
    findings: [] as Answer<unknown>["findings"],
    usage: { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 },
  };
  #found?: Tree;
  /** Why some piece had no value that fits. It matters only if no other piece makes up for it. */
  #noQuote?: unknown;

  constructor(
    private readonly engine: ChatEngine,
    private readonly outline: Outline,
    private readonly text: string,
    private readonly options: ExtractOptions,
  ) {
    this.#schema = askedSchema(outline);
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
      ...this.#report,
      text: JSON.stringify(found),
      sources: sourcesByPointer(found),
      unsourced: leaves.filter(([, leaf]) => !leaf.source).map(([pointer]) => pointer),
      confidence: Object.fromEntries(
        leaves.map(([pointer, { likelihood, confidence }]) => [
          pointer,
          { ...confidence, probability: likelihood },
        ]),
      ),
    };
  }

  /** Undefined if the piece has to be shorter. */
  async #read(piece: Source, canShrink: boolean): Promise<Tree | undefined> {
    const { text, outline, options } = this;
    let answer: PieceAnswer;
    try {
      answer = await this.#ask(piece, options.unquoted ?? []).catch((error) => {
        if (Object(error).code !== "no-quote" || piece.end - piece.start === text.length) throw error;
        this.#noQuote ??= error;
        return this.#ask(piece, [""]);
      });
    } catch (error) {
      if (canShrink && overflowsWindow(error)) return undefined;
      throw error;
    }
    (globalThis as any).RAW?.push({
      piece,
      value: answer.value,
      confidence: answer.confidence,
      cut: answer.cut,
    }); // SCRATCH
    const tree = weighed(answer, { text, piece, outline, unquoted: options.unquoted ?? [] });
    if (answer.cut.length > 0 && !rambles(tree)) {
      if (canShrink && options.max_tokens == null) return undefined;
      if (options.extra_body?.webconstrain?.onCut !== "report") throw budgetCut(answer.text, answer.cut);
    }
    this.#count(answer);
    return pruned(tree, outline, (value) => outline.fits(value));
  }

  async #ask(piece: Source, unquoted: readonly string[]): Promise<PieceAnswer> {
    const { examples, unquoted: free = [], onProgress, extra_body, ...fields } = this.options;
    const { outline, text } = this;
    const content = text.slice(piece.start, piece.end);
    const constraint = { schema: this.#schema, quotes: { text: content, unquoted } } as Constraint;
    const webconstrain = {
      ...extra_body?.webconstrain,
      ...(examples && { examples }),
      confidence: true,
      onCut: "report",
    } as const;
    const request = {
      ...fields,
      temperature: fields.temperature ?? 0,
      messages: [{ role: "user", content } as const],
      extra_body: { ...extra_body, webconstrain },
    };
    let finishedCount = 0;
    for await (const update of stream(this.engine, constraint, request)) {
      const written = {
        value: update.partial,
        finished: update.finished,
        confidence: update.confidence ?? {},
      };
      if (update.done) return { ...update, ...written };
      if (!onProgress || written.finished.size === finishedCount) continue;
      finishedCount = written.finished.size;
      const tree = weighed(written, { text, piece, outline, unquoted: free });
      const draft = pruned(tree, outline, () => true);
      this.#progress.report(this.#joined(draft, piece), piece.start, content === text);
    }
    throw new Error("A stream ends with its answer.");
  }

  #joined(tree: Tree, piece: Source): Tree {
    return this.#found === undefined ? tree : merged(this.#found, tree, this.outline, piece.start);
  }

  #count(answer: Answer<unknown>): void {
    const report = this.#report;
    for (const name of ["forcedTokens", "draftedTokens", "passes"] as const) report[name] += answer[name];
    for (const name of ["prompt_tokens", "completion_tokens", "total_tokens"] as const)
      report.usage[name] += answer.usage[name];
    report.budgetShaped ||= answer.budgetShaped;
    report.cut = [...new Set([...report.cut, ...answer.cut])];
    report.findings = answer.findings;
    if (answer.prompt) Object.assign(report, { prompt: answer.prompt });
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
