/** How a model writes calls, as data that both the grammar and the reader follow. */

/** In a format's texts, these stand for the tool's name, the call's id, and the key of the value just written. */
export const NAME = "\ue000";
export const ID = "\ue001";
export const KEY = "\ue002";

/** Calls are: an opener, then `head arguments tail` with joints between, then a closer. The first of a list is usual. */
export interface CallFormat {
  openers: string[];
  head: string;
  arguments: JsonLayout | Notation;
  tail: string;
  /** Absent if a reply holds at most one call. */
  joint?: string;
  closers: string[];
  /** The template takes the calls for an answer's text, so they stand inside whatever it puts around one. */
  isContent?: boolean;
}

export interface JsonLayout {
  /** Absent if the model was never shown one, so that the option decides. */
  whitespace?: "spaced" | "compact" | "flexible";
  sortsKeys?: boolean;
}

/** Arguments as keys and values in a syntax other than JSON. */
export interface Notation {
  root: Container;
  /** Absent if they are written as JSON. */
  list?: Container;
  dict?: Container;
  /** An argument that is an object is JSON, though one in a list is a `dict`. */
  hasJsonDicts?: boolean;
  json: JsonLayout;
  /** How `true`, `false` and `null` are spelled. JSON's spelling is admitted too. */
  words: Record<string, string>;
}

/** Either `empty`, or `first` and then members: a key (none in a list), and a value inside its delimiters. */
export interface Container {
  empty: string;
  first: string;
  /** Around a string. Absent if strings are JSON's, like any other value. */
  text?: Delimiters;
  /** Around a string that the template sets off further, as CDATA does. Any string may be written so. */
  quoted?: Delimiters;
  other: Delimiters;
  /**
   * `text` has Python's backslash escapes. If they are "optional", a quote or a line break may also stand for itself.
   * Without them, strings are written as they are.
   */
  escapes?: "required" | "optional";
  sortsKeys?: boolean;
}

export interface Delimiters {
  open: string;
  /** From the value to the next key, or else to the container's end. */
  next: string;
  last: string;
}

export const isJson = (layout: CallFormat["arguments"]): layout is JsonLayout => !("root" in layout);

/** As in `f(a=1)`. A model writes Python's strings in such a call, whatever its template does with them. */
export const isPython = ({ first, other }: Container) => first.endsWith("(") && other.open.trim() === "=";

/** Strings may stand in double quotes, like any other value. */
export const hasDoubleQuotes = ({ text, other }: Container) => !text || text.open === `${other.open}'`;

/** Nothing marks a string, so only the schema tells `42` from `"42"`. */
export const isBare = ({ text, other }: Container) => text?.open === other.open && text.last === other.last;

export interface Ending {
  /** White space in front of `next` and `last`, which a model may leave out after a free string. */
  pad: string;
  next: string;
  last: string;
  /** A string ends at the first of these: its closing delimiter, and one character of what follows that. */
  stops: string[];
}

export function endingOf(delimiters: Delimiters, key: string, name: string): Ending {
  const [next, last] = [delimiters.next, delimiters.last].map((text) =>
    fill(fill(text, KEY, key), NAME, name),
  );
  let shared = 0;
  while (shared < next.length && next[shared] === last[shared]) shared++;
  const [pad] = /^\s*(?=\S)|/.exec(next.slice(0, shared)) as RegExpExecArray;
  const [padless, padlessLast] = [next, last].map((text) => text.slice(pad.length));
  const stops = [next, last].map((text) => text.slice(pad.length, shared + 1)).filter(Boolean);
  return { pad, next: padless, last: padlessLast, stops };
}

export const fill = (text: string, slot: string, value: string) => text.split(slot).join(value);

/** The spellings of a word of JSON. */
export const spellings = ({ words }: Notation, word: string) => [...new Set([words[word], word])];

const NUMBER = String.raw`-?(?:0|[1-9]\d*)`;

export const escapeRegex = (text: string) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** The source of a pattern for the bare texts that are read as one of `types`, and so not as a string. */
export function nonStringPattern(notation: Notation, types: ReadonlySet<string>): string {
  const words = (...list: string[]) =>
    list.flatMap((word) => spellings(notation, word).map(escapeRegex)).join("|");
  const patterns: Record<string, string> = {
    integer: NUMBER,
    number: String.raw`${NUMBER}(?:\.\d+)?(?:[eE][-+]?\d+)?`,
    boolean: words("true", "false"),
    null: words("null"),
    array: String.raw`\[[^]*`,
    object: String.raw`\{[^]*`,
  };
  return `(?:${[...types].flatMap((type) => patterns[type] ?? []).join("|") || "[]"})`;
}

export interface WrittenCall {
  name: string;
  /** JSON text. */
  arguments: string;
}
