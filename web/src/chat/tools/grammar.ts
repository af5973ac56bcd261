/** The structural tag of a reply that may, or must, call tools. */

import type { ToolFormat } from "./formats.ts";
import type { Offer } from "./offer.ts";

const literal = (value: string) => ({ type: "const_string", value });
const sequence = (...elements: object[]) => ({ type: "sequence", elements });
const either = (...elements: object[]) => ({ type: "or", elements });
const optional = (content: object) => ({ type: "optional", content });

/** With `answerSchema`, a reply without calls is JSON that fits it instead of free text. */
export function replyTag(offer: Offer, format: ToolFormat, answerSchema?: unknown): object {
  const calls = callsFormat(offer, format);
  const tag = (content: object) => ({ type: "structural_tag", format: content });
  if (offer.required) return tag(calls);
  if (answerSchema !== undefined)
    return tag(either(calls, { type: "json_schema", json_schema: answerSchema }));
  if (format.allowsPreamble) {
    return tag(sequence({ type: "any_text", excludes: format.triggers }, optional(calls)));
  }
  const triggers = format.triggers.map((trigger) => trigger.replace(/[{}|[\]]/g, "\\$&")).join("|");
  // Many templates end where the model would next write a space or a line break.
  const indented = sequence({ type: "regex", pattern: "[ \\n]{0,2}" }, calls);
  return tag(either(indented, { type: "regex", pattern: `(?!\\s*(?:${triggers}))[\\s\\S]*` }));
}

/** Up to draft 7 a `$ref` hides its siblings, and so the `type` that makes the arguments an object. */
function onlyObjects(parameters: object): object {
  const { $ref, ...rest } = parameters as { $ref?: unknown; allOf?: unknown };
  return $ref === undefined ? parameters : { ...rest, allOf: [rest.allOf ?? [], { $ref }].flat() };
}

function callsFormat({ tools, parallel }: Offer, format: ToolFormat): object {
  const { openers, beforeName, afterName, afterArguments, separator, closer } = format;
  const tags = tools.map(({ name, parameters }) => ({
    type: "tag",
    begin: beforeName + name + afterName,
    content: { type: "json_schema", json_schema: onlyObjects(parameters) },
    end: afterArguments,
  }));
  const elements: object[] = [
    { type: "tags_with_separator", tags, separator, at_least_one: true, stop_after_first: !parallel },
  ];
  const written = openers.filter(Boolean).map(literal);
  if (written.length > 0)
    elements.unshift(openers.includes("") ? optional(either(...written)) : either(...written));
  if (closer) elements.push(literal(closer));
  return sequence(...elements);
}
