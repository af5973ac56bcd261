/** The names that patterns give to sets of characters: Unicode's properties, and POSIX's classes. */

/** The first and last character of each range. They are ASCII, as in Go, Rust and PCRE. */
const POSIX_CLASSES = new Map(
  Object.entries({
    alnum: "09AZaz",
    alpha: "AZaz",
    ascii: "\0\x7f",
    blank: "\t\t  ",
    cntrl: "\0\x1f\x7f\x7f",
    digit: "09",
    graph: "!~",
    lower: "az",
    print: " ~",
    punct: "!/:@[`{~",
    space: "\t\r  ",
    upper: "AZ",
    word: "09AZ__az",
    xdigit: "09AFaf",
  }),
);

export function posixRanges(name: string): [first: number, last: number][] | undefined {
  const pairs = POSIX_CLASSES.get(name.toLowerCase())?.match(/../gs);
  return pairs?.map((pair) => [pair.charCodeAt(0), pair.charCodeAt(1)]);
}

/** The host knows the names of Unicode's properties, and is what supplies their members. */
export function isProperty(name: string): boolean {
  try {
    return Boolean(new RegExp(`\\p{${name}}`, "u"));
  } catch {
    return false;
  }
}

/** ECMAScript's name for a property as PCRE, Go, Rust or Java spell it: `Han`, `greek`, `IsLatin`, `L&`. */
export function propertyNamed(written: string): string | undefined {
  const name = written.replace(/^Is|^(script|sc)[=:]/i, "").replace("L&", "LC");
  const capitalised = name.replace(/(^|[ _])(.)/g, (_, gap, letter) => (gap && "_") + letter.toUpperCase());
  return [name, capitalised, `Script=${capitalised}`].find(isProperty);
}
