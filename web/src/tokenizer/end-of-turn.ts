/** Finds the tokens with which a chat template ends an answer. The twin of the packager's audit/turns.py. */

import { nextTask } from "../bundle/slices.ts";
import type { ChatTemplates } from "../types.ts";
import type { Audit } from "./faults.ts";
import type { Vocabulary } from "./vocabulary.ts";

const [QUESTION, ANSWER, NEXT_QUESTION] = ["What is the capital of France?", "It is Paris.", "And of Peru?"];
const MOST_CLOSING_MARKERS = 4;

/** What a template writes after the answer that ends a conversation, and after one that a question follows. */
export type AfterAnswers = [last: string, earlier: string];

export const loadRenderer = () => import("../chat/jinja/index.ts");

export async function renderAnswers(chat: ChatTemplates | null, audit: Audit): Promise<AfterAnswers> {
  if (!chat) return ["", ""];
  const { renderTemplate } = await loadRenderer();
  const source = chat.templates.default;
  let fault = "is missing";
  // Some templates for images read only a list of parts.
  const contentForms = [(text: string) => text, (text: string) => [{ type: "text", text }]];
  try {
    for (const asContent of source === undefined ? [] : contentForms) {
      const messages = [QUESTION, ANSWER, NEXT_QUESTION].map((text, index) => ({
        role: index === 1 ? "assistant" : "user",
        content: asContent(text),
      }));
      const texts: string[] = [];
      for (const count of [2, 3]) {
        await nextTask();
        const turns = { messages: messages.slice(0, count), add_generation_prompt: count === 3 };
        texts.push(
          renderTemplate(source, { tools: null, documents: null, ...chat.special_tokens, ...turns }),
        );
      }
      if (texts[0].includes(QUESTION))
        return texts.map((text) => text.split(ANSWER)[1] ?? "") as AfterAnswers;
      fault = "leaves the user's message out of the prompt";
    }
  } catch (error) {
    fault = `fails on a short conversation: ${(error as Error).message.replace(/\.$/, "")}`;
  }
  audit.warn("chat-template-broken", `The default chat template ${fault}`, ["--chat-template FILE"]);
  return ["", ""];
}

/**
 * The markers that close an answer, best first. The model can stop if any of them is a stop token.
 * They are the ones that follow an answer wherever it stands: Phi adds its EOS after the last one only.
 * Failing that, the last answer decides (gpt-oss), and then an earlier one (GLM, which stops on `<|user|>`).
 */
export function endOfTurnIds(after: AfterAnswers, vocabulary: Vocabulary): number[] {
  const lengthOf = (id: number) => vocabulary.pieces.get(id).length;
  const markers = vocabulary
    .markers()
    .filter(lengthOf)
    .sort((a, b) => lengthOf(b) - lengthOf(a));
  const [last, earlier] = after.map((text) => {
    const ids: number[] = [];
    for (let rest = text.trimStart(); ids.length < MOST_CLOSING_MARKERS; ) {
      const id = markers.find((marker) => rest.startsWith(vocabulary.pieces.get(marker)));
      if (id === undefined) break;
      ids.push(id);
      rest = rest.slice(lengthOf(id));
    }
    return ids;
  });
  let sharedCount = 0;
  while (sharedCount < last.length && last[sharedCount] === earlier[sharedCount]) sharedCount++;
  const closing = last.length > 0 ? last.slice(0, sharedCount || 1) : earlier.slice(0, 1);
  return closing.sort((a, b) => Number(vocabulary.control.has(b)) - Number(vocabulary.control.has(a)));
}
