/** Exact decimal numbers, and their relation to the doubles that `JSON.parse` rounds them to. */

/** The value is `sign * 0.digits * 10^point`. `digits` neither starts nor ends with 0, and is empty for zero. */
export interface Decimal {
  readonly sign: number;
  readonly digits: string;
  readonly point: number;
}

export const ZERO: Decimal = { sign: 0, digits: "", point: 0 };
export const ONE: Decimal = { sign: 1, digits: "1", point: 1 };

export function decimal(literal: string | number): Decimal {
  const [mantissa, exponent = 0] = String(literal).split(/e/i);
  const [whole, fraction = ""] = mantissa.replace("-", "").split(".");
  const all = whole + fraction;
  const first = all.search(/[1-9]/);
  if (first < 0) return ZERO;
  let end = all.length;
  while (all[end - 1] === "0") end--;
  const sign = mantissa[0] === "-" ? -1 : 1;
  return { sign, digits: all.slice(first, end), point: whole.length - first + Number(exponent) };
}

export const negate = (value: Decimal): Decimal => ({ ...value, sign: -value.sign });

/** How many digits follow the decimal point. */
export const placesOf = (value: Decimal): number => Math.max(value.digits.length - value.point, 0);

export function compare(a: Decimal, b: Decimal): number {
  const byDigits = a.digits < b.digits ? -1 : Number(a.digits > b.digits);
  return a.sign - b.sign || a.sign * (a.point - b.point || byDigits);
}

/** The one spelling with no exponent and no needless zero. */
export function plain({ sign, digits, point }: Decimal): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0";
  const fraction = point > 0 ? digits.slice(point) : "0".repeat(-point) + digits;
  return (sign < 0 ? "-" : "") + whole + (fraction && `.${fraction}`);
}

export const toDouble = ({ sign, digits, point }: Decimal): number => sign * Number(`0.${digits}0e${point}`);

/** Whether a trip through a double gives the same number back. */
export function isDouble(text: string): boolean {
  if (text.length < 16) return true;
  return Number.isFinite(Number(text)) && compare(decimal(Number(text)), decimal(text)) === 0;
}

/** The double next to a finite one, upward (1) or downward (-1). */
export function nextDouble(value: number, direction: number): number {
  if (value === 0) return direction * Number.MIN_VALUE;
  const double = Float64Array.of(value);
  new BigInt64Array(double.buffer)[0] += BigInt(direction * Math.sign(value));
  return double[0];
}

const powers: bigint[] = [];

export function tenTo(exponent: number): bigint {
  powers[exponent] ??= 10n ** BigInt(exponent);
  return powers[exponent];
}

/** The magnitude in units of `10^-places`, which must be fine enough to hold it. */
export function scaled(value: Decimal, places: number): bigint {
  return BigInt(value.digits) * tenTo(places + value.point - value.digits.length);
}

export function isMultiple(value: Decimal, step: Decimal): boolean {
  const places = Math.max(placesOf(value), placesOf(step));
  return scaled(value, places) % scaled(step, places) === 0n;
}

export function leastCommonMultiple(a: bigint, b: bigint): bigint {
  let [divisor, rest] = [a, b];
  while (rest > 0n) [divisor, rest] = [rest, divisor % rest];
  return (a / divisor) * b;
}
