/** Finds a name or a phrase as whole words. */

import { escaped, fold, folded, isWhole, type Place, placeOf } from "./text.ts";

const ACCENTS = "[\\u0300-\\u036f]*";
// Words may run together, but the numbers of `1-5` may not.
const SEPARATOR = "(?:[\\s_/-]+|(?<!\\d)|(?!\\d))";

function letters(word: string): string {
  return [...word].map((char) => escaped(char) + ACCENTS).join("");
}

/** A pattern for an English word's regular forms. A short word has few, since `car` is not in `caring`. */
function inflected(word: string): string {
  if (word === "and" || word === "&") return "(?:and|&)";
  if (!/^[a-z]{3,}$/.test(word)) return letters(word);
  const stem = word.replace(/(?<=.{3})ie[sd]$/, "y").replace(/(?<=.{4})(?:ing|(?<!e)ed|(?<![siu])e?s)$/, "");
  const endings = word.length > 3 ? "e?s|ly|er|est|ed|ing" : /[sx]$/.test(word) ? "es" : "s|er|est";
  if (/.[^aeiou]e?y$/.test(stem))
    return `${letters(stem.replace(/e?y$/, ""))}(?:e?ys?|ying|i(?:es|er|est|ed|ly))`;
  if (stem.endsWith("e") && word.length > 3)
    return `${letters(stem.slice(0, -1))}(?:e${ACCENTS}(?:s|ly|r|st|d)?|ing)`;
  const root = stem === word ? stem : stem.replace(/(.)\1$/, "$1");
  const silentE = stem === word ? "" : "|e";
  return `(?:${letters(word)}|${letters(root)}${root.at(-1)}??(?:${endings}${silentE})|${letters(root)}|${letters(stem)})(?![a-z])`;
}

function placesOfAny(text: string, patterns: string[]): Place[] {
  const plain = folded(text);
  return patterns
    .filter(Boolean)
    .flatMap((pattern) => [...plain.matchAll(new RegExp(pattern, "g"))].map(placeOf))
    .filter((place) => isWhole(plain, place));
}

function wordsOf(phrase: string): string[] {
  const parted = phrase.normalize().replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, " ");
  // A hyphen at the end, as in the blood group `A-`, parts nothing.
  return fold(parted)
    .split(/[\s_/]+|(?<=.)-(?=.)/)
    .filter(Boolean);
}

/** Case, accents and what parts the words do not count. */
export function namePlaces(text: string, names: string[]): Place[] {
  return placesOfAny(
    text,
    names.map((name) => wordsOf(name).map(letters).join(SEPARATOR)),
  );
}

/** As `namePlaces`, and in any inflection. */
export function phrasePlaces(text: string, phrase: string): Place[] {
  const words = wordsOf(phrase);
  return placesOfAny(text, [words.map(letters).join(SEPARATOR), words.map(inflected).join(SEPARATOR)]);
}
