/** Finds the tokens with which a chat template ends an answer. The twin of the packager's audit/turns.py. */

import { nextTask } from "../bundle/slices.ts";
import { renderTemplate } from "../chat/jinja/index.ts";
import type { WebConstrainError } from "../errors.ts";
import type { ChatTemplates } from "../types.ts";
import type { Audit } from "./faults.ts";

const [QUESTION, ANSWER, NEXT_QUESTION] = ["What is the capital of France?", "It is Paris.", "And of Peru?"];
const TOOL = { name: "get_capital", description: "A tool.", parameters: { type: "object", properties: {} } };
const MOST_CLOSING_MARKERS = 4;

/** What a template writes after the answer that ends a conversation, and between one and the next question. */
export type AfterAnswers = [last: string, earlier: string];

/** Some templates insist on a system message, or on tools. */
const CONTEXTS = [
  { lead: [], tools: null },
  { lead: [["system", "Be brief."]], tools: [{ type: "function", function: TOOL }] },
];

/** Undefined if the prompt lacks the question. */
async function renderTurns(
  source: string,
  { special_tokens }: ChatTemplates,
  { lead, tools }: (typeof CONTEXTS)[number],
): Promise<AfterAnswers | undefined> {
  const turns = [...lead, ["user", QUESTION], ["assistant", ANSWER], ["user", NEXT_QUESTION]];
  const render = async (asContent: (text: string) => unknown) => {
    const messages = turns.map(([role, text]) => ({ role, content: asContent(text) }));
    const texts: string[] = [];
    for (const count of [1, 2, 3]) {
      await nextTask();
      const asked = { messages: messages.slice(0, lead.length + count), add_generation_prompt: count !== 2 };
      texts.push(renderTemplate(source, { tools, documents: null, ...special_tokens, ...asked }));
    }
    if (!texts[0].toLowerCase().includes(QUESTION.toLowerCase())) return undefined;
    return texts
      .slice(1)
      .map((text) => (text.split(ANSWER)[1] ?? "").split(NEXT_QUESTION)[0]) as AfterAnswers;
  };
  // Some templates for images read only a list of parts.
  return (await render((text) => text)) ?? render((text) => [{ type: "text", text }]).catch(() => undefined);
}

/** Of the template that the engines use for a request with no tools. Undefined if it fails. */
export async function renderAnswers(
  chat: ChatTemplates | null,
  audit: Audit,
): Promise<AfterAnswers | undefined> {
  if (!chat) return undefined;
  const options = ["--chat-template FILE"];
  const warn = (fault: string) =>
    audit.warn("chat-template-broken", `The default chat template ${fault}`, options);
  if (chat.templates.default === undefined) warn("is missing");
  const source = chat.templates.default ?? Object.values(chat.templates)[0];
  try {
    const after = await renderTurns(source, chat, CONTEXTS[0]);
    if (after) return after;
  } catch (error) {
    const { code, message } = error as WebConstrainError;
    const after =
      code === "template-error"
        ? await renderTurns(source, chat, CONTEXTS[1]).catch(() => undefined)
        : undefined;
    if (!after) warn(`fails on a short conversation: ${message.replace(/\.$/, "")}`);
    return after;
  }
  throw audit.refusal("The chat template leaves the user's message out of the prompt", options);
}

/**
 * The markers that close an answer, best first. The model can stop if any of them is a stop token.
 * They are the ones that follow an answer wherever it stands: Phi adds its EOS after the last one only.
 * Failing that, the last answer decides (gpt-oss), and then an earlier one (GLM, which stops on `<|user|>`).
 */
export function endOfTurnIds(
  after: AfterAnswers,
  markers: ReadonlyMap<number, string>,
  control: { has(id: number): boolean },
): number[] {
  const longestFirst = [...markers].filter(([, text]) => text).sort(([, a], [, b]) => b.length - a.length);
  const [last, earlier] = after.map((text) => {
    const ids: number[] = [];
    for (let rest = text.trimStart(); ids.length < MOST_CLOSING_MARKERS; ) {
      const found = longestFirst.find(([, marker]) => rest.startsWith(marker));
      if (!found) break;
      ids.push(found[0]);
      rest = rest.slice(found[1].length);
    }
    return ids;
  });
  let sharedCount = 0;
  while (sharedCount < last.length && last[sharedCount] === earlier[sharedCount]) sharedCount++;
  const closing = last.length > 0 ? last.slice(0, sharedCount || 1) : earlier.slice(0, 1);
  return closing.sort((a, b) => Number(control.has(b)) - Number(control.has(a)));
}
