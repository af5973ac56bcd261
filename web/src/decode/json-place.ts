/** Tells where in JSON a reply stands, from its text alone. The JSON may lie in other text, as that of a call does. */

export interface JsonPlace {
  /** "start" is before a value, a key or the digits after a minus, and "end" is after one. */
  at: "string" | "number" | "start" | "end";
  /** The closing bracket of each open container, the innermost last. */
  closers: string;
  /** The text of the number so far. */
  number: string;
  /** The last character outside strings that is not white space. */
  last: string;
}

const SCALAR = /([-\d][-+.\deE]*)|true|false|null/y;

/**
 * `isJson` says that the text may be one JSON value, so that it need not begin with a bracket. The result is undefined
 * outside JSON, and in the middle of an escape or of a word such as `null`.
 */
export function jsonPlace(text: string, isJson: boolean): JsonPlace | undefined {
  let at: JsonPlace["at"] | undefined = isJson ? "start" : undefined;
  let [closers, number, last] = ["", "", ""];
  for (let offset = 0; offset < text.length; offset++) {
    const char = text[offset];
    if (at === "string") {
      if (char === "\\" && ++offset === text.length) return undefined;
      if (char === '"') at = "end";
      // Prose can open a bracket and a quote, and close neither.
      else if (char === "\n") at = undefined;
    } else if (char === "[" || char === "{") {
      closers = (at ? closers : "") + (char === "[" ? "]" : "}");
      [at, last] = ["start", char];
    } else if (!at || (closers === "" && last !== "")) at = undefined;
    else if (" \t\r\n".includes(char)) at = at === "number" ? "end" : at;
    else {
      last = char;
      if (char === '"') at = "string";
      else if (char === "," || char === ":") at = "start";
      else if (char === closers.at(-1)) [at, closers] = ["end", closers.slice(0, -1)];
      else {
        SCALAR.lastIndex = offset;
        const scalar = SCALAR.exec(text);
        number = scalar?.[1] ?? "";
        at = !scalar ? undefined : number === "-" ? "start" : number ? "number" : "end";
        offset += (scalar?.[0].length ?? 1) - 1;
      }
    }
  }
  return at && { at, closers, number: at === "number" ? number : "", last };
}
