import type { ChatRequest, PromptOptions } from "../../chat/request.ts";
import type { Confidence, Growing, Report, Usage } from "../types.ts";
import type { Source } from "./pieces.ts";

export type { Source };

export interface ExtractOptions<Written = unknown>
  extends Pick<
      ChatRequest,
      "signal" | "onPromptProgress" | "model" | "max_tokens" | "temperature" | "top_p" | "seed" | "extra_body"
    >,
    Pick<PromptOptions, "examples"> {
  /** Pointers to the fields that the model may write in its own words, such as "/summary". */
  unquoted?: readonly string[];
  onProgress?(progress: Progress<Written>): void;
}

export interface Progress<Written = unknown> {
  /** What has been found so far. Later evidence may replace what is not finished. A part that has not changed is the same object. */
  partial: Growing<Written> | undefined;
  sources: Record<string, Source>;
  /** The pointers of the parts that will not change any more. Until the last update, those are rows of lists. */
  finished: ReadonlySet<string>;
  /** How many of the text's characters have been dealt with. */
  read: number;
  total: number;
}

/** The report's counts are sums over the pieces of the text. */
export interface Extracted<Value> extends Report {
  value: Value;
  /** Where the text gives each string, number and choice, by its JSON pointer. */
  sources: Record<string, Source>;
  /** The pointers of the values that have no source. */
  unsourced: string[];
  confidence: Record<string, Confidence>;
  /** The value as JSON, before any transform. */
  text: string;
  usage: Pick<Usage, "prompt_tokens" | "completion_tokens" | "total_tokens">;
}
