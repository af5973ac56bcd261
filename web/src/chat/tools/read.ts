/** Splits a reply into text and calls. The grammar has shaped it, so nothing here needs to be lenient. */

import { withoutPartial } from "../text.ts";
import type { Answer, Call } from "../turn.ts";
import type { ToolFormat } from "./formats.ts";

/** Takes any start of a reply that matches the tool grammar. */
export function readReply(format: ToolFormat, reply: string, final: boolean): Answer {
  const { triggers, allowsPreamble } = format;
  const trimmed = reply.trimStart();
  const indent = reply.length - trimmed.length;
  const starts = triggers.map((trigger) => reply.indexOf(trigger));
  const start = Math.min(...starts.filter((place) => (allowsPreamble ? place >= 0 : place === indent)));
  if (start < Infinity) {
    return {
      content: reply.slice(0, start).trimEnd(),
      calls: readCalls(format, reply, start),
      freeText: false,
    };
  }
  if (final) return { content: reply, calls: [], freeText: true };
  const undecided = triggers.some((trigger) => trigger.startsWith(trimmed));
  const content = allowsPreamble ? withoutPartial(reply, triggers).trimEnd() : undecided ? "" : reply;
  return { content, calls: [], freeText: true };
}

function readCalls({ beforeName, afterName }: ToolFormat, reply: string, start: number): Call[] {
  const calls: Call[] = [];
  for (let at = reply.indexOf(beforeName, start); at >= 0; ) {
    const nameEnd = reply.indexOf(afterName, at + beforeName.length);
    if (nameEnd < 0) break;
    const rest = reply.slice(nameEnd + afterName.length).trimStart();
    const length = objectLength(rest);
    const name = reply.slice(at + beforeName.length, nameEnd);
    calls.push({ name, arguments: rest.slice(0, length), complete: length !== undefined });
    at = length === undefined ? -1 : reply.indexOf(beforeName, reply.length - rest.length + length);
  }
  return calls;
}

/** The length of the JSON object that `text` starts with; undefined while it is open. */
function objectLength(text: string): number | undefined {
  let depth = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) return at + 1;
  }
  return undefined;
}
