/** The names that transformers gives every template. */

import { filled, str } from "./print.ts";
import {
  asIndex,
  asText,
  type Callable,
  type Dict,
  itemsOf,
  LimitError,
  Namespace,
  table,
  type Value,
} from "./values.ts";

/** As in Jinja's sandbox. */
const MAX_RANGE = 100_000;
const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

function range(args: Value[]): Value {
  const [start, stop, step = 1] = (args.length === 1 ? [0n, ...args] : args).map(asIndex);
  const length = Math.ceil((stop - start) / step);
  if (length > MAX_RANGE) throw new LimitError(`it makes a range of over ${MAX_RANGE} numbers`);
  return Array.from({ length }, (_, index) => BigInt(start + index * step));
}

function dict([from = []]: Value[], named: Dict): Dict {
  const pairs = from instanceof Map ? from : itemsOf(from).map((pair) => itemsOf(pair) as [Value, Value]);
  return new Map([...pairs, ...named]);
}

const joiner: Callable = ([separator = ", "]) => {
  let calls = 0;
  return () => (calls++ > 0 ? separator : "");
};

function strftime(format: string, now: Date): string {
  const two = (count: number) => String(count).padStart(2, "0");
  const fields: Record<string, () => string> = {
    Y: () => String(now.getFullYear()),
    y: () => two(now.getFullYear() % 100),
    m: () => two(now.getMonth() + 1),
    d: () => two(now.getDate()),
    e: () => String(now.getDate()).padStart(2),
    H: () => two(now.getHours()),
    I: () => two(now.getHours() % 12 || 12),
    M: () => two(now.getMinutes()),
    S: () => two(now.getSeconds()),
    p: () => (now.getHours() < 12 ? "AM" : "PM"),
    B: () => MONTHS[now.getMonth()],
    b: () => MONTHS[now.getMonth()].slice(0, 3),
    A: () => DAYS[now.getDay()],
    a: () => DAYS[now.getDay()].slice(0, 3),
    F: () => strftime("%Y-%m-%d", now),
    T: () => strftime("%H:%M:%S", now),
    Z: () => "",
    z: () => "",
    "%": () => "%",
  };
  return filled(format, /%(-?)(.)/g, (whole, unpadded, letter) => {
    const text = fields[letter]?.() ?? whole;
    return unpadded ? text.replace(/^[0 ](?=.)/, "") : text;
  });
}

export function globalsAt(now: Date): ReadonlyMap<Value, Value> {
  return table<Value>({
    true: true,
    True: true,
    false: false,
    False: false,
    none: null,
    None: null,
    range,
    dict,
    joiner,
    namespace: (args, named) => new Namespace(dict(args, named)),
    strftime_now: ([format]) => strftime(asText(format), now),
    raise_exception: ([message = ""]) => {
      throw new Error(str(message));
    },
  });
}
