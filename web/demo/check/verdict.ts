/** Answers two questions about a text, apart: is it valid, and could the model write it this way? */

import type { WrittenCall } from "../../src/chat/calls/format.ts";
import type { Compiled } from "../constraint/build.ts";
import { writeCall } from "../constraint/tools.ts";
import { unfenced } from "../format.ts";
import { parsed } from "../json-tree.ts";
import type { Fix } from "../workspace/work.ts";
import { callsIn, type Fault, faultsOf } from "./validity.ts";
import { type Obstacle, obstacleTo } from "./writability.ts";

export interface Verdict {
  /** Empty if the text is valid. */
  faults: Fault[];
  /** The tools that the text calls. */
  called: string[];
  /** Makes an invalid text valid. */
  fix?: Fix;
  writable: boolean;
  /** Why a valid text is not writable. */
  obstacle?: Obstacle;
  /** The call as this model writes one, where the text has it in another wrapper or none. */
  wrapped?: string;
}

export async function judge(text: string, compiled: Compiled): Promise<Verdict> {
  const faults = await faultsOf(text, compiled);
  const writable = compiled.grammar.matches(text);
  const calls = (await callsIn(text, compiled)).filter(({ name }) => name) as WrittenCall[];
  const wrapped = !writable && calls.length === 1 ? await rewrapped(text, calls[0], compiled) : undefined;
  const verdict = { faults, called: calls.map(({ name }) => name), writable, wrapped };
  if (faults.length === 0)
    return {
      ...verdict,
      obstacle: wrapped || calls.length > 1 ? undefined : await obstacleTo(text, compiled),
    };
  const bare = unfenced(text);
  const isPadded = bare !== text && (await faultsOf(bare, compiled)).length === 0;
  const label = text.includes("```") ? "Remove the code fence" : "Remove the white space around it";
  return { ...verdict, fix: isPadded ? { label, change: { text: bare } } : undefined };
}

async function rewrapped(text: string, call: WrittenCall, { grammar }: Compiled) {
  if (!parsed(call.arguments)) return undefined;
  // A model's template also fixes the spaces in a call.
  const written = await Promise.all(
    [" ", ""].map((space) =>
      writeCall(grammar.bundle, { name: call.name, arguments: laidOut(call.arguments, space) }),
    ),
  ).catch(() => [text]);
  const reach = (each: string) => grammar.mismatch(each)?.index ?? Infinity;
  const best = written.reduce((one, other) => (reach(other) > reach(one) ? other : one));
  return best === text ? undefined : best;
}

/** With `space` after each colon and comma, and no other white space between values. */
function laidOut(json: string, space: string): string {
  return json.replace(
    /("(?:\\.|[^"\\])*")|([:,])|\s+/g,
    (_, string, mark) => string ?? (mark ? mark + space : ""),
  );
}
