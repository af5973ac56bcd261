/** Which tokens a model's chat templates can write. The twin of `_is_written` in the packager's audit/markers.py. */

import type { ChatTemplates } from "../types.ts";

const MEDIA = /image|img|audio|video|vision|media/i;
const BEFORE_ROLE = /^(\W.*?)(?:system|user|assistant|tool)/i;

/** In a conversation of text, by any branch. */
export function isWritten(name: string, chat: ChatTemplates | null | undefined): boolean {
  if (!chat || MEDIA.test(name)) return false;
  const roles = Object.keys(chat.special_tokens).filter((role) => chat.special_tokens[role] === name);
  // Phi's template makes `<|user|>` of '<|' + role + '|>'.
  const start = BEFORE_ROLE.exec(name)?.[1];
  const spellings = [name, ...roles, ...(start ? ["'", '"', "{{"].map((end) => start + end) : [])];
  return Object.values(chat.templates).some((source) => spellings.some((text) => source.includes(text)));
}
