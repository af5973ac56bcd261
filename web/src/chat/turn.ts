/** What a request becomes: the text that the model reads, the grammar of its reply, and a reader for that. */

import type { DecodingGrammar } from "../matcher/decoding.ts";
import type { Finding } from "../types.ts";
import type { Message } from "./request.ts";

export interface PromptPiece {
  text: string;
  /** It came from the app or its user, so it stays text even where it spells a control token. */
  literal: boolean;
}

/**
 * In a prompt's `messages`, the tokenizer is to start anew here, so that the app's text spells no token's name.
 * It is U+FDD0. A minifier would unescape a literal, and Chromium refuses a content script that holds this character.
 */
export const TOKEN_BREAK = /* @__PURE__ */ new TextDecoder().decode(Uint8Array.of(0xef, 0xb7, 0x90));

/** The text of the model's own template, or else messages that any template of the host's can take. */
export type Prompt = { pieces: PromptPiece[] } | { messages: Message[]; replyStart?: string };

export interface Call {
  name: string;
  /** JSON text, still growing unless `complete`. */
  arguments: string;
  complete: boolean;
  /** Of a custom tool: `arguments` holds its input. */
  isCustom?: boolean;
}

/** As the reply grows, `reasoning`, `content` and each call's `arguments` only grow too. */
export interface Reading {
  /** Undefined if the reply has no thought. */
  reasoning?: string;
  /** A thought is open, and its closing marker is not yet written. */
  thinking: boolean;
  /** Where the text after the thought begins. */
  answerStart: number;
  content: string;
  calls: Call[];
  /** The answer so far is prose, which a budget can only cut off. */
  freeText: boolean;
}

export interface Thought {
  /** Empty if the prompt has opened the thought. */
  begin: string;
  /** Writing this closes an open thought. */
  end: string;
  /** Markers included. Infinity if the request sets no limit. */
  maxTokens: number;
  /** The model may also begin with its answer. */
  isOptional: boolean;
}

export interface Turn {
  prompt: Prompt;
  /** The reply goes on from the middle of a text, so a space at its start counts. */
  continuesProse?: boolean;
  /** The text of the user's latest message. */
  input: string;
  /** Present if the prompt shows any. */
  examples?: { longestAnswer: string; withFewer(): Promise<Turn> };
  /** Covers all that the model writes, thoughts included. Undefined if nothing is constrained. */
  grammar?: DecodingGrammar;
  /** With paths into the request. */
  findings: readonly Finding[];
  /** Present if the reply may or must hold a thought. */
  thought?: Thought;
  /** The request's own limit on the reply. */
  maxTokens?: number;
  /** The request's stop strings, and any that the template adds. */
  stop: readonly string[];
  /** Neither a stop token nor a stop string ends the reply. */
  ignoresStops: boolean;
  /** `content`, where it is not free text, is JSON. */
  answersInJson: boolean;
  /** JSON may be part of the reply. Under a regular expression or a grammar, what looks like JSON is only text. */
  holdsJson: boolean;
  /** Takes any start of a reply, without its stop token. Unless `final`, what may become a marker is held back. */
  read(text: string, final: boolean): Reading;
}

/** The reading of what follows the thought. */
export type AnswerReading = Pick<Reading, "content" | "calls" | "freeText">;
