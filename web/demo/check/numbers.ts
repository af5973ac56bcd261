/** Lets a validator that knows only doubles judge numbers as they are written. */

import { compare, decimal, isMultiple, placesOf } from "../../src/grammar/front-ends/json-schema/decimal.ts";
import { SCALARS } from "../json-tree.ts";

/** A schema's numbers have at most 400 digits, so a longer run of zeros changes no remainder. */
const MOST_ZEROS = 2000;

export const isRounded = (token: string) =>
  /^-?\d/.test(token) &&
  (!Number.isFinite(Number(token)) || compare(decimal(Number(token)), decimal(token)) !== 0);

/** Each number of the JSON texts gets its rank among them all, which keeps order, equality and being whole. */
export function ranking(...texts: string[]) {
  const tokens = new Set(
    texts.flatMap((text) => text.match(SCALARS)?.filter(([first]) => first !== '"') ?? []),
  );
  const sorted = Array.from(tokens, (token) => ({ token, exact: decimal(token) })).sort((a, b) =>
    compare(a.exact, b.exact),
  );
  const [ranks, numbers] = [new Map<string, string>(), new Map<string, string>()];
  let rank = 0;
  sorted.forEach(({ token, exact }, index) => {
    if (index === 0 || compare(sorted[index - 1].exact, exact) !== 0)
      rank = index + (placesOf(exact) > 0 ? 0.5 : 0);
    ranks.set(token, String(rank));
    numbers.set(String(rank), token);
  });
  const by = (table: Map<string, string>) => (json: string) =>
    json.replace(SCALARS, (token) => table.get(token) ?? token);
  return { ranked: by(ranks), written: (value: unknown) => by(numbers)(JSON.stringify(value)) };
}

export function isMultipleOf(number: string, step: string): boolean {
  const exact = decimal(number);
  const point = Math.max(-MOST_ZEROS, Math.min(exact.point, exact.digits.length + MOST_ZEROS));
  return isMultiple({ ...exact, point }, decimal(step));
}

/** OpenAPI's `int32` and its kin. */
export const WIDTH = /^(u?)int(8|16|32|64)$/;

/** True for any other format. */
export function fitsWidth(number: string, format: string): boolean {
  const [, unsigned, bits] = WIDTH.exec(format) ?? [];
  if (!bits) return true;
  const count = 2n ** BigInt(unsigned ? bits : +bits - 1);
  const against = (limit: bigint) => compare(decimal(number), decimal(String(limit)));
  return against(unsigned ? 0n : -count) >= 0 && against(count - 1n) <= 0;
}
