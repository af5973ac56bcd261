/** What tokenizer_config.json adds to a tokenizer: more tokens, their roles, and chat templates. */

import { isObject } from "../bundle/manifest.ts";
import type { ChatTemplates } from "../types.ts";
import { CONFIG, type Fields, malformed } from "./faults.ts";

/** A file's statement that an id is a token that was put in whole. */
export interface Addition {
  id: number;
  piece: string;
  isSpecial: boolean;
  file: string;
}

const ROLES = ["eos", "bos", "unk", "pad", "sep", "cls", "mask"].map((role) => `${role}_token`);

const contentOf = (token: unknown) => (isObject(token) ? token.content : token);

export function additionOf(id: unknown, token: unknown, file: string): Addition {
  if (!isObject(token) || typeof token.content !== "string" || !Number.isInteger(id)) {
    throw malformed(file, `has an added token without a whole id and a content: ${JSON.stringify(token)}`);
  }
  return { id: id as number, piece: token.content, isSpecial: Boolean(token.special || token.control), file };
}

export function additionsIn(config: Fields): Addition[] {
  const entries = Object.entries(config.added_tokens_decoder ?? {});
  return entries.map(([id, token]) => additionOf(Number(id), token, CONFIG));
}

export function specialNamesIn(config: Fields): Set<unknown> {
  const listed = [config.additional_special_tokens, config.extra_special_tokens];
  const tokens = [
    ...ROLES.map((role) => config[role]),
    ...listed.flatMap((list) => Object.values(list ?? [])),
  ];
  return new Set(tokens.map(contentOf));
}

/** The tokens that transformers hands a template: each `*_token` field, and the named extra ones. */
export function specialTokensIn(file: Fields, config: Fields): Record<string, string> {
  const roles = {
    ...(isObject(file.role_to_token) && file.role_to_token),
    ...Object.fromEntries(Object.entries(config).filter(([name]) => name.endsWith("_token"))),
    ...(isObject(config.extra_special_tokens) && config.extra_special_tokens),
  };
  const texts = Object.entries(roles).map(([role, token]) => [role, contentOf(token)]);
  return Object.fromEntries(texts.filter(([, text]) => typeof text === "string"));
}

/** `stated` is a text, a list of named templates or a table of them. */
export function templatesOf(stated: unknown, place: string): ChatTemplates["templates"] | undefined {
  const entries = Array.isArray(stated)
    ? stated.map((entry) => [entry?.name, entry?.template])
    : Object.entries(isObject(stated) ? stated : { default: stated ?? "" });
  if (!entries.flat().every((text) => typeof text === "string")) {
    throw malformed(place, "has a chat template that is neither a text nor a list of named ones");
  }
  // Python's Jinja reads any line ending as LF, and so must ours.
  const tidied = entries.map(([name, text]) => [name, text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n")]);
  const kept = tidied.filter(([, text]) => text.trim());
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
