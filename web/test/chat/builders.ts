/** A turn builder for each format of calls. */

import { WORDINGS } from "../../src/chat/dialects/wordings.ts";
import { TurnBuilder } from "../../src/chat/turn-builder.ts";
import { bundleFor, hostBuilder, ODD, oddBundle, TEMPLATES } from "./support.ts";

/** Whole delimiters as tokens, so that random walks write them in values and in prose. */
const TOKENS = [
  "\n</parameter>\n",
  "<parameter=",
  "', ",
  "')",
  '"}',
  '\\"',
  '{"name": "',
  '", "arguments": ',
  "None",
  "null",
  "Action:",
  "[say(",
  "</text>\n",
];

export const BUILDERS = [
  ...Object.entries(TEMPLATES).map(
    ([name, source]) => [name, () => new TurnBuilder(bundleFor(source, { tokens: TOKENS }))] as const,
  ),
  ...ODD.filter(({ reply }) => reply).map(
    (odd) => [odd.name, () => new TurnBuilder(oddBundle(odd, TOKENS))] as const,
  ),
  ...[...WORDINGS.keys()].map(
    (name) => [`the named format ${name}`, () => hostBuilder(name, TOKENS)] as const,
  ),
];
