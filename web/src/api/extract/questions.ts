/**
 * What the model is asked about a piece. Filling in a whole form, a small model tends to hand out the text's lines or
 * names to the fields in order. So it is also asked for single fields. Every question begins with the same prompt.
 */

import { showAsGiven } from "../../chat/instructions/json.ts";
import type { Outline } from "../../chat/outline.ts";
import { objectOf, parseJson, pointerTo } from "../../grammar/front-ends/json-text.ts";
import { askedSchema, REFERS_TO_FIELD } from "./asked-schema.ts";
import type { Written } from "./evidence.ts";
import { spelledPlaces } from "./spellings/index.ts";
import { isUnquoted } from "./unquoted.ts";

/** A value that is less likely than this, in a field that may be empty, is not worth a question. */
const NEGLIGIBLE = 0.04;
/** Line breaks make a model copy whole lines. A text up to this long is worth reading again without them. */
const MAX_REREAD_LENGTH = 2000;
const SPARE_TOKENS = 32;
/** A text may hold one of these choices by chance. */
const COMMON_WORD = /^([\d.]+|true|false|yes|no|none|other|unknown|.)$/i;

export interface Question {
  /** Of the answer, as JSON text. */
  schema: string;
  message: string;
}

export interface FieldQuestion extends Question {
  key: string;
  /** Present for a second look, which is worth nothing if it runs on. */
  maxTokens?: number;
}

export class Questions {
  /** The schema that the prompt shows. */
  readonly shown: string;
  /** The fields that can be asked for by themselves. */
  readonly #keys: string[];
  /** Of those, the lists of quotes that the form leaves out, since the first would take the items of them all. */
  readonly #listKeys: string[];

  constructor(
    private readonly outline: Outline,
    unquoted: readonly string[],
  ) {
    this.shown = askedSchema(outline);
    const canSplit =
      outline.isPlain &&
      outline.places.length === 1 &&
      !outline.fits(null) &&
      outline.required.every((key) => outline.keys.includes(key)) &&
      outline.stated("additionalProperties").every((others) => others === false) &&
      !REFERS_TO_FIELD.test(this.shown) &&
      !this.shown.includes('"$ref":"#"');
    this.#keys = canSplit ? outline.keys.filter((key) => !isUnquoted(unquoted, [key, 0])) : [];
    const lists = this.#keys.filter((key) => isListOfQuotes(outline.child(key)));
    this.#listKeys = lists.length > 1 ? lists : [];
  }

  get mayFollowUp(): boolean {
    return this.#keys.length > 0;
  }

  /** Undefined if the lists are all that there is. */
  form(text: string): Question | undefined {
    if (this.#listKeys.length === 0) return { schema: this.shown, message: text };
    const keys = this.outline.keys.filter((key) => !this.#listKeys.includes(key));
    return keys.length > 0 ? { schema: this.#only(keys), message: text } : undefined;
  }

  /** `form` is the answer to the form. */
  fields(text: string, form: Written): FieldQuestion[] {
    const shown = text.length <= MAX_REREAD_LENGTH ? text.replace(/\s*\n\s*/g, " ") : text;
    return this.#keys.flatMap((key) => {
      const description = this.outline.child(key).stated("description")[0];
      const message = `${shown}\n\nFrom the text above, copy "${key}"${description ? `: ${description}` : "."}`;
      if (this.#listKeys.includes(key)) return { key, message, schema: this.#only([key], noRepeats) };
      if (!this.#isWorthAsking(key, text, form)) return [];
      const maxTokens = SPARE_TOKENS + JSON.stringify([key, Object(form.value)[key]]).length;
      return { key, message, schema: this.#only([key], notNull), maxTokens };
    });
  }

  #isWorthAsking(key: string, text: string, form: Written): boolean {
    const field = this.outline.child(key);
    const value = Object(form.value)[key] ?? null;
    const choices = field.stated("enum").flat();
    if (choices.length > 0) {
      // A small model writes null even for a choice that the text spells out.
      const isSpelled = (choice: unknown) =>
        typeof choice === "string" && !COMMON_WORD.test(choice) && spelledPlaces(text, choice).length > 0;
      return !isSpelled(value) && choices.some(isSpelled);
    }
    if (!["string", "number"].includes(typeof value) || field.stated("const").length > 0) return false;
    const mayBeEmpty = field.fits(null) || !this.outline.required.includes(key);
    return !mayBeEmpty || form.confidence[pointerTo("", key)].probability >= NEGLIGIBLE;
  }

  #only(keys: readonly string[], narrowed = (field: unknown) => field): string {
    const root = Object(parseJson(this.shown, ""));
    const properties = objectOf(new Map(keys.map((key) => [key, narrowed(root.properties[key])])));
    return showAsGiven({ ...root, properties, required: keys }, "");
  }
}

const notNull = (field: unknown) => ({ allOf: [field, { not: { type: "null" } }] });

/** A small model would repeat an item until the budget ends. */
const noRepeats = (field: unknown) => ({ allOf: [field, { uniqueItems: true }] });

function isListOfQuotes(field: Outline): boolean {
  const item = field.child(0);
  const isFree = ["enum", "const", "format", "pattern"].every((keyword) => item.stated(keyword).length === 0);
  return field.fits([]) && field.fits(["a"]) && isFree && !item.fits({});
}
