/** The second question about a valid text: could the model write it this way, and if not, what is in the way? */

import type { Grammar, Mismatch } from "../../src/index.ts";
import { compile } from "../../src/index.ts";
import type { Compiled } from "../constraint/build.ts";
import { placeOf, shortened } from "../format.ts";
import { parsed, SCALARS, type Span } from "../json-tree.ts";
import type { Change, Fix } from "../workspace/work.ts";
import { isRounded } from "./numbers.ts";
import { LOOSEST, loosened } from "./validity.ts";

export interface Obstacle {
  message: string;
  span: Span;
  fix?: Fix;
}

type Loosened = keyof typeof LOOSEST;

const OPTIONS: Record<Loosened, { cause: string; step: string }> = {
  whitespace: { cause: "it is laid out otherwise", step: "set Whitespace to Flexible" },
  keyOrder: { cause: "its keys are in another order than the schema's", step: "set Key order to Any" },
  strict: {
    cause: "it has a key that the schema does not list, or a value that the schema was not meant to allow",
    step: "turn off Strict",
  },
  escapes: { cause: "it escapes a character that needs no escape", step: "set Escapes to Any" },
};
const list = new Intl.ListFormat("en");

/** Undefined if the masks admit the text. */
export async function obstacleTo(text: string, compiled: Compiled): Promise<Obstacle | undefined> {
  const { options, grammar } = compiled;
  const mismatch = grammar.mismatch(text);
  if (!mismatch) return undefined;
  const loosest = await loosened(compiled, LOOSEST);
  const last = loosest.mismatch(text);
  if (last) return lastingObstacle(text, last, loosest);

  const needed: Partial<typeof LOOSEST> = { ...LOOSEST };
  for (const key of Object.keys(LOOSEST) as Loosened[]) {
    const { [key]: _, ...others } = needed;
    if (options[key] === LOOSEST[key] || (await loosened(compiled, others)).matches(text)) delete needed[key];
  }
  const wanted = (Object.keys(needed) as Loosened[]).map((key) => OPTIONS[key]);
  const steps = list.format(wanted.map(({ step }) => step));
  return {
    message: `The mask stops it at ${placeOf(text, mismatch.index)}: ${list.format(wanted.map(({ cause }) => cause))}.`,
    span: spanAt(text, mismatch),
    fix: { label: steps[0].toUpperCase() + steps.slice(1), change: needed satisfies Change },
  };
}

function spanAt(text: string, { index }: Mismatch): Span {
  const [culprit = ""] = text.slice(index, index + 2);
  return { from: index, to: index + culprit.length };
}

/** What no option changes. */
function lastingObstacle(text: string, mismatch: Mismatch, loosest: Grammar): Obstacle {
  const span = spanAt(text, mismatch);
  const culprit = text.slice(span.from, span.to);
  const place = placeOf(text, span.from);
  if (!compile(loosest.bundle, { regex: "[^]*" }).matches(culprit)) {
    return {
      message: `This vocabulary has no tokens that spell ${JSON.stringify(culprit)}, at ${place}.`,
      span,
    };
  }
  // A number may go wrong just past its end.
  const scalar = Array.from(text.matchAll(SCALARS), ({ 0: token, index }) => ({
    from: index,
    to: index + token.length,
  })).find(({ from, to }) => from <= span.from && span.from < to + Number(text[from] !== '"'));
  const written = scalar ? text.slice(scalar.from, scalar.to) : "";
  const plain = isRounded(written) ? written : (JSON.stringify(parsed(written)) ?? written);
  if (scalar && plain !== written) {
    const respelt = text.slice(0, scalar.from) + plain + text.slice(scalar.to);
    if ((loosest.mismatch(respelt)?.index ?? Infinity) >= scalar.from + plain.length) {
      const message = `The model writes ${shortened(written)} only as ${shortened(plain)}, under any options.`;
      return { message, span: scalar, fix: { label: "Spell it so", change: { text: respelt } } };
    }
  }
  const narrowings = loosest.findings
    .filter(({ level }) => level === "narrowed")
    .map(({ message }) => message);
  const cause =
    /^[ \t\r\n]$/.test(culprit) && !scalar
      ? "Flexible allows 40 characters of white space in a row."
      : narrowings.join(" ") ||
        "It leaves out some valid forms, such as a repeated key, a leap second or a number that JSON.parse would spoil.";
  return { message: `The mask stops it at ${place}, under any options. ${cause}`, span: scalar ?? span };
}
