/** Pairs a packaged bundle with a chat template that it was not packaged with. */

import { LoadedBundle } from "../bundle/payload.ts";
import type { Bundle, ChatTemplates } from "../types.ts";
import { endOfTurnIds, renderAnswers } from "./end-of-turn.ts";
import { Audit } from "./faults.ts";
import { END_OF_TURN } from "./stop-tokens.ts";

/** Its stop tokens gain the template's end of turn, as they would have in the packager. */
export async function withChatTemplates(bundle: Bundle, chat: ChatTemplates): Promise<Bundle> {
  const { manifest, trie, controlTokens } = bundle as LoadedBundle;
  const after = await renderAnswers(chat, new Audit(manifest.model));
  const closing = after ? endOfTurnIds(after, controlTokens, controlTokens) : [];
  const lacking = closing.some((id) => bundle.stopTokenIds.includes(id)) ? [] : closing.slice(0, 1);
  const added = lacking.map((id) => ({ id, text: controlTokens.get(id) as string, source: END_OF_TURN }));
  const stops = [...manifest.stop_tokens, ...added].sort((a, b) => a.id - b.id);
  const changes = { chat_template: chat, stop_tokens: stops, stop_token_ids: stops.map(({ id }) => id) };
  return new LoadedBundle({ ...manifest, ...changes }, trie, controlTokens);
}
