/** Refuses templates whose markers do not fit the model. The twin of the packager's audit/markers.py. */

import { isObject } from "../bundle/manifest.ts";
import { isWritten } from "../chat/template-tokens.ts";
import { TAG } from "../chat/text.ts";
import type { Manifest } from "../types.ts";
import type { AfterAnswers } from "./end-of-turn.ts";
import { type Audit, CONFIG, type Fields, TOKENIZER } from "./faults.ts";
import type { Vocabulary } from "./vocabulary.ts";

const USUAL_BOS = /^(?:<s>|<bos>|<.(?:begin|start).?of.?(?:text|sentence).>)$/;
/** A turn's end is also known in lower case, with spaces, or with its bracket left open. */
const ENDING = new RegExp(`^(?:${TAG.source}|${/\[\/?[a-z_]{2,40}\]|<\|[^<>\n]{1,60}>?/.source})`);
const OTHER_TEMPLATE = ["--chat-template FILE"];

export interface MarkerEvidence {
  manifest: Manifest;
  vocabulary: Vocabulary;
  config: Fields;
  /** An MLC config's `conv_template`. */
  conversation: Fields;
  /** Absent if the chat template fails. */
  after?: AfterAnswers;
}

export function auditMarkers(evidence: MarkerEvidence, audit: Audit): void {
  const { roles, seps, role_content_sep } = evidence.conversation;
  const speakers = isObject(roles) ? [roles.user, roles.assistant] : roles;
  const turnText = [speakers, seps, role_content_sep].flat().join(" ");
  refuseUnembedded(evidence, turnText, audit);
  if (!evidence.manifest.chat_template) return;
  refuseUnstatedRole(evidence, audit);
  if (!evidence.after) return;
  refuseTextEnding(evidence, audit);
  refuseOtherConversation(evidence, turnText, audit);
}

function refuseUnembedded({ manifest, vocabulary }: MarkerEvidence, turnText: string, audit: Audit): void {
  for (const id of vocabulary.control) {
    const name = vocabulary.name(id);
    if (id < manifest.vocab_size || !(isWritten(name, manifest.chat_template) || turnText.includes(name)))
      continue;
    throw audit.refusal(
      `The model's template writes ${JSON.stringify(name)}, id ${id}, but the model has only ` +
        `${manifest.vocab_size} ids: its embeddings were not resized, or the size is wrong`,
      ["--vocab-size N"],
    );
  }
}

function refuseUnstatedRole({ manifest, vocabulary, config }: MarkerEvidence, audit: Audit): void {
  const { templates = {}, special_tokens = {} } = manifest.chat_template ?? {};
  const hasBos = vocabulary.markers().some((id) => USUAL_BOS.test(vocabulary.name(id)));
  for (const role of hasBos ? ["bos_token", "eos_token"] : ["eos_token"]) {
    if (role in special_tokens || config[role] === null) continue;
    if (Object.values(templates).some((source) => new RegExp(`\\b${role}\\b`).test(source)))
      throw audit.refusal(`The chat template uses ${role}, which ${CONFIG} does not state`);
  }
}

/** A marker that is no token can close an answer only if a stop token follows it. */
function refuseTextEnding({ manifest, vocabulary, after = ["", ""] }: MarkerEvidence, audit: Audit): void {
  const [last, earlier] = after.map((text) => text.trim());
  const tag = ENDING.exec(last || earlier)?.[0];
  // Where only the next message ends an answer, a mark such as `<human>` is meant as text.
  if (!tag || !(last || /^<[|｜]/.test(tag))) return;
  if (vocabulary.markers().some((id) => vocabulary.pieces.get(id) === tag)) return;
  const endings = [last, earlier].filter((text) => text.startsWith(tag));
  if (endings.every((ending) => manifest.stop_tokens.some(({ text }) => ending.includes(text)))) return;
  throw audit.refusal(
    `The chat template ends a turn with ${JSON.stringify(tag)}, which is no control token of ${TOKENIZER}`,
    OTHER_TEMPLATE,
  );
}

function refuseOtherConversation({ manifest }: MarkerEvidence, turnText: string, audit: Audit): void {
  const chat = manifest.chat_template;
  const ends = ["<s>", "</s>", chat?.special_tokens.bos_token, chat?.special_tokens.eos_token];
  const tags = turnText.match(new RegExp(TAG, "g")) ?? [];
  const foreign = tags.find((tag) => !ends.includes(tag) && !isWritten(tag, chat));
  if (!foreign) return;
  throw audit.refusal(
    `The conversation template marks turns with ${JSON.stringify(foreign)}, which the chat template never ` +
      "writes, so one of the two is not what the model was trained on",
    OTHER_TEMPLATE,
  );
}
