/**
 * What the model is asked about a piece. Filling in a whole form, a small model tends to hand out the text's lines or
 * names to the fields in order. So it is also asked for single fields.
 */

import { showAsGiven } from "../../chat/instructions/json.ts";
import type { Outline } from "../../chat/outline.ts";
import { objectOf, parseJson, pointerTo } from "../../grammar/front-ends/json-text.ts";
import { askedSchema, REFERS_TO_FIELD } from "./asked-schema.ts";
import type { Written } from "./evidence.ts";
import { spelledPlaces } from "./spellings/index.ts";
import { isUnquoted } from "./unquoted.ts";

/** A value that is less likely than this, in a field that may be empty, is not worth a question. */
const NEGLIGIBLE = 0.01;
/** A null that is less likely than this is worth one. After examples, only values that are less likely are. */
const DOUBTED = 0.75;
/** Line breaks make a model copy whole lines, so a text up to this long is read again without them. */
const MAX_REREAD_LENGTH = 2000;
/** A model that is shown the form wants to fill in all of it, and so seems unsure of any one field. */
const NO_FORM = '{"type": "object"}';
const SPARE_TOKENS = 32;
/** A text may hold one of these choices by chance. */
const COMMON_WORD = /^([\d.]+|true|false|yes|no|none|other|unknown|.)$/i;

export interface Question {
  /** Of the answer, as JSON text. */
  schema: string;
  /** The schema that the prompt shows. Questions that show the same one share the cached prompt. */
  shown: string;
  message: string;
}

export interface FieldQuestion extends Question {
  key: string;
  /** Present for a second look, which is worth nothing if it runs on. */
  maxTokens?: number;
}

export class Questions {
  readonly #whole: string;
  /** The fields that can be asked for by themselves. */
  readonly #keys: string[];
  /** Of those, the lists of quotes. */
  readonly lists: string[];
  /** Those that the form leaves out, since the first would take the items of them all. */
  readonly #listsApart: string[];

  constructor(
    private readonly outline: Outline,
    unquoted: readonly string[],
    readonly hasExamples: boolean,
  ) {
    this.#whole = askedSchema(outline);
    const canSplit =
      outline.isPlain &&
      outline.places.length === 1 &&
      !outline.fits(null) &&
      outline.required.every((key) => outline.keys.includes(key)) &&
      outline.stated("additionalProperties").every((others) => others === false) &&
      !REFERS_TO_FIELD.test(this.#whole) &&
      !this.#whole.includes('"$ref":"#"');
    this.#keys = canSplit ? outline.keys.filter((key) => !isUnquoted(unquoted, [key, 0])) : [];
    this.lists = this.#keys.filter((key) => isListOfQuotes(outline.child(key)));
    this.#listsApart = this.lists.length > 1 && !hasExamples ? this.lists : [];
  }

  /** Undefined if the lists are all that there is. */
  form(text: string): Question | undefined {
    const asked = { shown: this.#whole, message: text };
    if (this.lists.length === 0) return { ...asked, schema: this.#whole };
    const keys = this.outline.keys.filter((key) => !this.#listsApart.includes(key));
    return keys.length > 0 ? { ...asked, schema: this.#only(keys) } : undefined;
  }

  /** `form` is the answer to the form. */
  fields(text: string, form: Written): FieldQuestion[] {
    const read = text.length <= MAX_REREAD_LENGTH ? text.replace(/\s*\n\s*/g, " ") : text;
    return this.#keys.flatMap((key) => {
      const description = this.outline.child(key).stated("description")[0];
      const message = `${read}\n\nFrom the text above, copy "${key}"${description ? `: ${description}` : "."}`;
      if (this.#listsApart.includes(key)) return { key, shown: NO_FORM, message, schema: this.#only([key]) };
      if (!this.#isWorthAsking(key, text, form)) return [];
      const maxTokens = SPARE_TOKENS + JSON.stringify([key, Object(form.value)[key]]).length;
      return { key, shown: NO_FORM, message, schema: this.#only([key], notNull), maxTokens };
    });
  }

  #isWorthAsking(key: string, text: string, form: Written): boolean {
    const field = this.outline.child(key);
    const value = Object(form.value)[key] ?? null;
    const { probability = 1 } = Object(form.confidence[pointerTo("", key)]);
    if (this.hasExamples && probability >= DOUBTED) return false;
    const choices = field.stated("enum").flat();
    if (choices.length > 0) {
      // A small model writes null even for a choice that the text spells out.
      const isSpelled = (choice: unknown) =>
        typeof choice === "string" && !COMMON_WORD.test(choice) && spelledPlaces(text, choice).length > 0;
      return !isSpelled(value) && choices.some(isSpelled);
    }
    if (field.stated("const").length > 0) return false;
    if (value === null) return probability < DOUBTED && field.stated("type").flat().includes("string");
    if (!["string", "number"].includes(typeof value)) return false;
    const mayBeEmpty = field.fits(null) || !this.outline.required.includes(key);
    return !mayBeEmpty || probability >= NEGLIGIBLE;
  }

  #only(keys: readonly string[], narrowed = (field: unknown) => field): string {
    const root = Object(parseJson(this.#whole, ""));
    const fieldAt = (key: string) => (this.lists.includes(key) ? noRepeats : narrowed)(root.properties[key]);
    const properties = objectOf(new Map(keys.map((key) => [key, fieldAt(key)])));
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
