/** Follows a schema along a value, as the compiler reads that schema: its references, its unions and its patterns. */

import { WebConstrainError } from "../errors.ts";
import { compileConstraint } from "../grammar/front-ends/constraint.ts";
import { Document, type Place } from "../grammar/front-ends/json-schema/document.ts";
import { rootPlace } from "../grammar/front-ends/json-schema/reader.ts";
import { FULL_ALPHABET } from "../grammar/lexemes/alphabet.ts";
import { matchesAsText } from "../grammar/terms/mismatch.ts";

export type { Place };

const ANY_SPELLING = { keyOrder: "any", onUnsupported: "report" } as const;

export class SchemaGuide {
  readonly root: Place;
  readonly #document: Document;
  readonly #tests = new Map<unknown, (text: string) => boolean>();
  /** The compiler counts the places that it makes, so each is made once, however long the value is. */
  readonly #children = new Map<Place, Map<string, Place>>();
  readonly #targets = new Map<Place, Place | undefined>();
  /** By path. All references to a schema lead to one place, so a walk through a recursive schema comes to an end. */
  readonly #named = new Map<string, Place>();

  /** `json` has no wrapper. With `strict`, only values fit that the compiler's option of that name allows. */
  constructor(
    json: unknown,
    private readonly strict = false,
  ) {
    this.root = rootPlace(json, "", true);
    this.#document = new Document(this.root);
  }

  /** What stands under these keys. */
  at(place: Place | undefined, ...[key, ...rest]: string[]): Place | undefined {
    if (!place || key === undefined) return place;
    if (place.get(key) == null) return undefined;
    const known = this.#children.get(place) ?? new Map<string, Place>();
    this.#children.set(place, known.set(key, known.get(key) ?? place.at(key)));
    return this.at(known.get(key), ...rest);
  }

  /** The schemas in a keyword's list or map. */
  each(place: Place, keyword: string): Place[] {
    return Object.keys(Object(place.get(keyword))).flatMap((key) => this.at(place, keyword, key) ?? []);
  }

  target(place: Place): Place | undefined {
    const reference = this.at(place, "$ref") ?? this.at(place, "$dynamicRef");
    if (reference && !this.#targets.has(reference)) {
      try {
        const target = this.#document.resolve(reference);
        if (!this.#named.has(target.path)) this.#named.set(target.path, target);
        this.#targets.set(reference, this.#named.get(target.path));
      } catch (error) {
        // The compiler has refused it, unless the caller asked for a report.
        if (!(error instanceof WebConstrainError)) throw error;
      }
    }
    return reference && this.#targets.get(reference);
  }

  /** What the schema's own keywords say of one item of a list, or one member of an object. */
  inside(place: Place, key: string | number): Place[] {
    if (typeof key === "number") {
      const [first, rest] = Array.isArray(place.get("items"))
        ? ["items", "additionalItems"]
        : ["prefixItems", "items"];
      return [this.at(place, first, String(key)) ?? this.at(place, rest) ?? []].flat();
    }
    const patterned = this.each(place, "patternProperties").filter(({ key: pattern }) =>
      this.#test(pattern, { pattern }, false)(JSON.stringify(key)),
    );
    const listed = [this.at(place, "properties", key) ?? [], patterned].flat();
    return listed.length > 0 ? listed : [this.at(place, "additionalProperties") ?? []].flat();
  }

  fits(place: Place, value: unknown): boolean {
    // The limit on places is for one compilation, and each part that is tested has its own.
    place.source.visits = 0;
    return this.#test(place.given, place, this.strict)(JSON.stringify(value));
  }

  #test(key: unknown, schema: object, strict: boolean): (text: string) => boolean {
    const test = this.#tests.get(key) ?? textTest(schema, strict);
    this.#tests.set(key, test);
    return test;
  }
}

function textTest(schema: object, strict: boolean): (text: string) => boolean {
  try {
    const { context, root } = compileConstraint(FULL_ALPHABET, { schema }, { ...ANY_SPELLING, strict });
    return (text) => context.pool.work.run(() => matchesAsText(context.terms, root, text));
  } catch (error) {
    if (Object(error).code === "unsatisfiable") return () => false;
    throw error;
  }
}
