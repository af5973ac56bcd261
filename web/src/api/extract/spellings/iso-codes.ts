/** Finds a currency, a country or a language by the symbols and names that its code stands for. */

import { inDigits } from "./number-words.ts";
import {
  escaped,
  fold,
  folded,
  LANGUAGES,
  type Place,
  placeOf,
  remembered,
  textAfter,
  textBefore,
} from "./text.ts";
import { namePlaces } from "./words.ts";

const EVERYDAY_NAMES: Record<string, string[]> = {
  US: ["USA", "U.S.A."],
  GB: ["UK", "U.K.", "Britain"],
  GBP: ["sterling"],
  CNY: ["RMB", "renminbi"],
};
const EVERYDAY_SYMBOLS: Record<string, string> = { CNY: "元", JPY: "円", INR: "Rs", PKR: "Rs" };

const displayNames = remembered(() =>
  (["currency", "region", "language"] as const).map((type) =>
    LANGUAGES.map((language) => new Intl.DisplayNames(language, { type, fallback: "none" })),
  ),
);

/** Each currency's English name. */
const currencies = remembered(() => {
  const [[english]] = displayNames();
  return new Map(Intl.supportedValuesOf("currency").map((code) => [code, fold(english.of(code) ?? code)]));
});

function namesOf(code: string, lists: Intl.DisplayNames[]): string[] {
  return [...new Set(lists.flatMap((list) => list.of(code) ?? [])), ...(EVERYDAY_NAMES[code] ?? [])];
}

function currencyPlaces(text: string, code: string): Place[] {
  const plain = folded(text);
  const written = (currencyDisplay: "name" | "symbol" | "narrowSymbol") =>
    new Intl.NumberFormat("en", { style: "currency", currency: code, currencyDisplay })
      .formatToParts(2)
      .find(({ type }) => type === "currency")?.value ?? code;
  const [singular, plural] = [currencies().get(code) ?? code, written("name")];

  const symbols = new Set([written("symbol"), written("narrowSymbol"), EVERYDAY_SYMBOLS[code] ?? code, code]);
  if (symbols.has("$")) symbols.add(`${code.slice(0, 2)}$`).add(`${code[0]}$`);
  const bySymbol = [...symbols].flatMap((symbol) =>
    [...plain.matchAll(new RegExp(`(?<![a-z])${escaped(fold(symbol))}`, "g"))]
      .map(placeOf)
      .filter(({ start, end }) => {
        if (/\p{Sc}/u.test(symbol)) return true;
        // Letters are a symbol only next to an amount.
        const around = `${textBefore(plain, start).slice(-2)}#${textAfter(plain, end).slice(0, 3)}`;
        const isCased = text.slice(start, end) === symbol || (symbol.length === 2 && symbol !== code);
        return isCased && /#\.? ?\d|\d ?#(?![a-z])/.test(around);
      }),
  );

  // "Dollars" may be anyone's, unless the word before says whose. "Won" and "real" need an amount.
  const [noun, nouns] = [singular, plural].map((name) => fold(name).split(" ").at(-1) as string);
  const others = [...currencies().values()].filter((name) => name !== singular && name.endsWith(` ${noun}`));
  const byNoun = namePlaces(text, [noun, nouns]).filter(({ start, end }) => {
    const before = textBefore(inDigits(text), start);
    const isPlain = /^(?:won|real|marks?|sol|soles|units?|rights?)$/.test(plain.slice(start, end));
    return isPlain
      ? /[\d\0]\s?$/.test(before)
      : !others.some((name) => ` ${before}${noun}`.endsWith(` ${name}`));
  });
  return [
    ...bySymbol,
    ...byNoun,
    ...namePlaces(
      text,
      [plural, ...namesOf(code, displayNames()[0])].filter((name) => name !== code),
    ),
  ];
}

export function isoCodePlaces(text: string, value: string): Place[] {
  if (!/^[a-z]{3}$|^[a-z]{2}(?:[-_](?:[a-z]{2}|[a-z]{4}))?$/i.test(value)) return [];
  const code = value.toUpperCase();
  if (code.length === 3) return currencies().has(code) ? currencyPlaces(text, code) : [];
  const [, regions, languages] = displayNames();
  if (code.length > 2 && !/^[a-z]{2}.[A-Z]/.test(value)) return [];
  const asRegion = code.length === 2 ? namesOf(code, regions) : [];
  const asLanguage = [value.replace("_", "-"), value.slice(0, 2)].flatMap((tag) =>
    namesOf(tag.toLowerCase(), languages),
  );
  // Regions are written in capitals and languages are not, so `DE` is Germany and `de` is German.
  const [likely, other] = value === code ? [asRegion, asLanguage] : [asLanguage, asRegion];
  return namePlaces(text, likely.length > 0 ? likely : other);
}
