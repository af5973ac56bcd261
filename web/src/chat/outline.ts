/** What a schema says of each part of a value, with its references and unions looked through. */

import { keysOf } from "../grammar/front-ends/json-text.ts";
import { type Place, SchemaGuide } from "./schema-guide.ts";

/** Keywords that tie a value's parts together, so that changing one part may break the whole. */
const TIES_PARTS =
  /^(const|enum|not|if|(min|max)Properties|propertyNames|patternProperties|contains|depend.*|unevaluated.*)$/;
const SHAPES_PARTS = ["properties", "required", "items", "additionalProperties"];
const MAX_DEPTH = 16;

export class Outline {
  /** Every schema that may speak of this part. */
  readonly places: readonly Place[];

  private constructor(
    readonly guide: SchemaGuide,
    private readonly roots: readonly Place[],
    /** One outline stands for a schema wherever a value meets it, so a recursive schema has few. */
    private readonly known = new Map<Place | undefined, Outline>(),
  ) {
    const places = new Set(roots);
    for (const place of places) {
      const parts = ["allOf", "anyOf", "oneOf"].flatMap((keyword) => guide.each(place, keyword));
      for (const inner of [...parts, guide.target(place)]) if (inner) places.add(inner);
    }
    this.places = [...places];
  }

  /** `json` has no wrapper. `strict` is the compiler's option. */
  static of(json: unknown, strict = true): Outline {
    const guide = new SchemaGuide(json, strict);
    return new Outline(guide, [guide.root]);
  }

  child(key: string | number): Outline {
    const roots = this.places.flatMap((place) => this.guide.inside(place, key));
    if (roots.length > 1) return new Outline(this.guide, roots, this.known);
    const child = this.known.get(roots[0]) ?? new Outline(this.guide, roots, this.known);
    this.known.set(roots[0], child);
    return child;
  }

  /** The keyword's value in each schema that has it. */
  stated(keyword: string): unknown[] {
    return this.places.filter((place) => place.has(keyword)).map((place) => place.get(keyword));
  }

  get keys(): string[] {
    return this.stated("properties").flatMap((properties) => keysOf(Object(properties)));
  }

  get required(): string[] {
    return this.stated("required").flatMap((keys) => (Array.isArray(keys) ? keys : []));
  }

  /** The schema leaves one value, and no null beside it. */
  get isConstant(): boolean {
    return new Set([...this.stated("const"), ...this.stated("enum").flat()]).size === 1 && !this.fits(null);
  }

  get isTuple(): boolean {
    return this.stated("prefixItems").length > 0 || this.stated("items").some(Array.isArray);
  }

  /** One schema alone shapes this object or list, and each member or item stands by itself. */
  get isPlain(): boolean {
    const ties = (place: Place) => keysOf(Object(place.value)).some((key) => TIES_PARTS.test(key));
    const shaping = this.places.filter((place) => SHAPES_PARTS.some((keyword) => place.has(keyword)));
    return this.roots.length <= 1 && shaping.length <= 1 && !this.isTuple && !this.places.some(ties);
  }

  /** Exact where every outline above this one is plain. Elsewhere it may say yes too often. */
  fits(value: unknown): boolean {
    return this.roots.length === 0 || this.roots.some((root) => this.guide.fits(root, value));
  }

  /** The value that says nothing: null, an empty list, or an object of such values. Undefined if there is none. */
  empty(outer: readonly Outline[] = []): unknown {
    if (outer.includes(this) || outer.length > MAX_DEPTH) return undefined;
    if (this.fits(null)) return null;
    const members: [string, unknown][] = [];
    for (const key of this.required) {
      const child = this.child(key);
      const value =
        child.stated("const").length === 1 ? child.stated("const")[0] : child.empty([...outer, this]);
      if (value === undefined) break;
      members.push([key, value]);
    }
    return [Object.fromEntries(members), []].find((value) => this.fits(value));
  }
}
