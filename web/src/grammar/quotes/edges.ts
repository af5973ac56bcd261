/**
 * Where a quote may start or end: anywhere but inside a character, a word or a number. The rules are our own because
 * `Intl.Segmenter` keeps `RM21.40` and `Nora's` whole, and its dictionaries differ from one browser to the next.
 */

const raw = String.raw;

/** Scripts with no spaces between words. Korean has them, but joins particles to names. */
const UNSPACED = raw`\p{scx=Hani}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}`;
/** What may stand in a word without parting it: marks, soft hyphens, joiners and marks of direction. */
const FILLER = raw`[\p{M}\u00ad\u200c-\u200f\u2060\ufeff]`;
const FILL = `${FILLER}{0,8}`;
const LETTER = raw`[^\P{L}${UNSPACED}]`;
const DIGIT = raw`\p{Nd}`;
const WORD_END = `(?!${FILL}(?:${LETTER}|${DIGIT}))`;
const WORD_START = `(?<!(?:${LETTER}|${DIGIT})${FILL})`;
const APOSTROPHE = "['’]";
const HYPHEN = raw`[\-\u2010\u2011]`;
const FLAG_HALF = raw`\p{Regional_Indicator}`;

/** The place between `before` and `after`. */
const between = (before: string, after: string) => `(?<=${before})(?=${after})`;
/** Both sides of `joint`. */
const around = (before: string, joint: string, after: string) =>
  `${between(before, joint + after)}|${between(before + joint, after)}`;
/** Repeats are bounded, so that one long word does not take quadratic time. */
const anyOf = (...rules: string[]) => new RegExp(rules.join("|"), "uy");

const IN_CHARACTER = [
  between(raw`\S`, raw`[\p{M}\u200d\p{Emoji_Modifier}\u{e0020}-\u{e007f}\u1160-\u11ff\uff9e\uff9f]`),
  between(raw`\u200d`, raw`\p{Extended_Pictographic}`),
  between(`(?<!${FLAG_HALF})(?:${FLAG_HALF}{2}){0,32}${FLAG_HALF}`, FLAG_HALF),
];

/** Without a dictionary, all that is certain in an unspaced script is that some signs need their neighbour. */
const IN_SYLLABLE = [
  between(raw`[เ-ไເ-ໄ\u17d2\u1039]`, raw`\p{L}`),
  between(raw`[\p{L}\p{M}]`, "[ะาำๅະາຳー々ゃゅょっァィゥェォャュョッ]"),
];

const PREFIX = "(?:[Aa]nti|[Cc]o|[Dd]e|[Nn]on|[Pp]re|[Rr]e|[Ss]emi|[Uu]n)";

const IN_WORD = [
  between(LETTER + FILL, FILL + LETTER),
  around(`(?:${LETTER}|${DIGIT})${FILL}`, "_", `(?:${LETTER}|${DIGIT})`),
  around(LETTER + FILL, APOSTROPHE, LETTER),
  // `e-mail` is one word, but `London-based` holds a name.
  around(`${WORD_START}(?:${LETTER}|${PREFIX})`, HYPHEN, LETTER),
  between(DIGIT, `(?:st|nd|rd|th|ST|ND|RD|TH|er|ème|º|ª)${WORD_END}`),
  between(raw`\d0`, `s${WORD_END}`),
  // Letters and digits part where they meet once, as in `RM21` and `5kg`, but not in a code such as `SW1A`.
  between(LETTER, `${DIGIT}{1,32}${LETTER}`),
  between(`${DIGIT}${LETTER}{1,32}`, DIGIT),
  between(DIGIT, `${LETTER}{1,32}${DIGIT}`),
  between(`${LETTER}${DIGIT}{1,32}`, LETTER),
];

/** One to three digits that begin a number, and any groups of three after them. */
const groupsWith = (joint: string) => raw`(?<!\d[.,:/\-]?|\p{L})\d{1,3}(?:${joint}\d{3}){0,8}`;
const NARROW_SPACE = raw`[\u00a0\u2009\u202f]`;

const IN_NUMBER = [
  between(DIGIT + FILL, FILL + DIGIT),
  around(DIGIT, "[.,:'’٫٬．]", DIGIT),
  around(groupsWith(NARROW_SPACE), NARROW_SPACE, raw`\d{3}(?!\d)`),
  // Those who group by spaces write a decimal comma, so `2 100.00` is a count and a price.
  around(groupsWith(" "), " ", raw`\d{3}(?!\d|[.\-/]\d|,\d{3}|\p{L})`),
  between(raw`(?<![\p{L}\p{N}\p{Pe}%.\-])(?:[\-−]\.?|\.)`, DIGIT),
  between(raw`(?<![\p{L}\p{N}\p{Pe}%.\-])[\-−]`, raw`\.${DIGIT}`),
  around(raw`\d[eE]`, raw`[+\-]`, raw`\d`),
  between(raw`\d`, raw`[eE][+\-]\d`),
];

const INSIDE = anyOf(...IN_CHARACTER, ...IN_SYLLABLE, ...IN_WORD, ...IN_NUMBER);

const ELIDED = "(?:[cdjlmnst]|[Qq]u|[Dd][ae]ll|[Nn]ell|[Ss]ull|[Aa]ll|[Uu]n)";

/** Places that `INSIDE` takes for one word or number, and that are two. */
const PARTED = anyOf(
  between(LETTER + FILL, `${APOSTROPHE}(?:[sSdm]|ll|re|ve)${WORD_END}`),
  // Turkish sets the ending of a name apart: `İzmir'de`.
  between(raw`\p{Lu}[\p{L}\p{M}]{2,32}`, `${APOSTROPHE}(?:n?[dt][ae]n?|[ny]?[aeıiuü]n?|y?l[ae])${WORD_END}`),
  between(`${WORD_START}${ELIDED}${APOSTROPHE}`, LETTER),
  between(`${WORD_START}[CDJLMNST]${APOSTROPHE}`, raw`\p{Ll}`),
  around(raw`\d{4}-\d\d-\d\d`, "T", raw`\d\d:`),
  // No number has these commas, so they part a list: `1,2,3` and `12.50,13.75`.
  around(raw`\d`, ",", raw`(?:\d|\d{4,32})[.,]\d`),
  around(raw`\d`, ",", raw`\d\d\.\d`),
  around(raw`\d,\d{1,32}`, ",", raw`(?:\d\d?(?![,\d])|\d{4})`),
  around(raw`\d,(?:\d|\d{4,32})`, ",", raw`\d`),
  around(raw`\d\.\d\d?`, ",", raw`\d`),
);

const isAsciiLetter = (unit: number) => (unit | 0x20) >= 0x61 && (unit | 0x20) <= 0x7a;

/** `index` counts UTF-16 units, and names the place before that unit. */
export function isQuoteEdge(text: string, index: number): boolean {
  if (index <= 0 || index >= text.length) return index === 0 || index === text.length;
  const before = text.charCodeAt(index - 1);
  const after = text.charCodeAt(index);
  // Most places of most texts need no pattern.
  if (isAsciiLetter(before) && isAsciiLetter(after)) return false;
  if (isAsciiLetter(before) ? after === 0x20 : before === 0x20 && isAsciiLetter(after)) return true;
  if ((text.codePointAt(index - 1) as number) > 0xffff) return false;
  INSIDE.lastIndex = PARTED.lastIndex = index;
  return !INSIDE.test(text) || PARTED.test(text);
}
