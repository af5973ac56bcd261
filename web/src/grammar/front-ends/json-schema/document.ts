/** Places in a schema document, the draft that governs each, and references between them. Nothing is fetched. */

import { WebConstrainError } from "../../../errors.ts";
import { LIMITS, limitError } from "../../limits.ts";
import { isRecord, keysOf, numberText, pointerTo } from "../json-text.ts";
import { asJson, asJsonSchema, HOLDS_SCHEMAS_BY_NAME } from "./library-schemas.ts";

/** With no known `$schema`: 2020-12, along with older spellings. */
export const UNSTATED_DRAFT = 9999;
const MOST_PLACES = 200_000;
const CHARS_PER_PLACE = 64;
const DEFAULT_BASE = "https://schema.invalid/";

const FIRST_DRAFTS: [number, RegExp][] = [
  [6, /^(const|contains|propertyNames)$/],
  [7, /^if$/],
  [2019, /^(dependent|unevaluated|\$recursiveRef|minContains|maxContains)/],
  [2020, /^(prefixItems|\$dynamicRef)$/],
];

function resolveUri(reference: string, base: string): string {
  try {
    return new URL(reference, base).href;
  } catch {
    return reference;
  }
}

const HOLDS_SCHEMAS_IN_ORDER = /^(allOf|anyOf|oneOf|prefixItems|items)$/;
const HOLDS_SCHEMA =
  /^(items|(additional|unevaluated)(Properties|Items)|not|if|then|else|contains|propertyNames)$/;

export type Fields = Record<string, unknown>;

/** One schema as its author meant it. Its subschemas are still as they were written. */
export interface Reading {
  readonly value: unknown;
  /** One with no key concerns the whole schema. One that is unclear has no reading. */
  readonly slips: { key?: string; message: string; isUnclear: boolean }[];
  /** The name that a keyword was written under. It is null for the `properties` that shorthand implies. */
  readonly origins: Map<string, string | null>;
}

/** Records a slip. `problem` follows the key's name, and ends with what to write. */
export type Note = (key: string | undefined, problem: string) => void;

/** What the places of one document share. */
interface Source {
  /** Whether a schema's value is its reading, and not what was written. */
  readonly strict: boolean;
  /** It gives the same reading whenever it meets an object again. */
  read(written: unknown, key?: string, outerKey?: string): Reading;
  /** Places made so far. A schema built in code can share its parts, and so be far larger than it looks. */
  visits: number;
}

export class Place {
  readonly value: unknown;
  /** References follow this, since they name what their author wrote. */
  readonly written: unknown;
  readonly reading?: Reading;
  /** A schema, a list or map of schemas, or anything else. */
  readonly role: "schema" | "schemas" | "data";
  /** Why a library's schema here could not be converted. Only its `type` is then left. */
  readonly fault?: WebConstrainError;
  readonly depth: number;
  /** 3, 4, 6, 7, 2019, 2020 or `UNSTATED_DRAFT`. */
  readonly draft: number;
  /** The nearest schema with an id, where pointers start. */
  readonly resource: Place;
  readonly uri: string;

  constructor(
    readonly source: Source,
    /** A library's schema is here as itself, with its validator. */
    readonly given: unknown,
    readonly path: string,
    readonly parent?: Place,
    readonly key = "",
    role = parent?.roleOf(key, given) ?? "schema",
  ) {
    this.role = role;
    try {
      this.written = parent ? asJsonSchema(given, path, key) : given;
      if (role === "schema") this.written = asJson(this.written, path);
    } catch (error) {
      if (!(error instanceof WebConstrainError) || !parent) throw error;
      this.fault = error;
      this.written = { type: typeof Object(given).type === "string" ? Object(given).type : undefined };
    }
    if (role === "schema") this.reading = source.read(this.written, parent && key, parent?.key);
    this.value = source.strict && this.reading ? this.reading.value : this.written;
    this.depth = parent ? parent.depth + 1 : 0;
    // A subschema is at most two levels below its parent.
    if (this.depth > 2 * LIMITS.depth + 2)
      throw limitError(`The schema nests over ${LIMITS.depth} deep`, path);
    this.charge(
      1 + Math.floor((key.length + (typeof given === "string" ? given.length : 0)) / CHARS_PER_PLACE),
    );
    const stated = this.text("$schema")?.match(/json-schema\.org\/draft[-/]0?(\d+)/);
    this.draft = stated ? Number(stated[1]) : (parent?.draft ?? UNSTATED_DRAFT);
    const id = parent && this.isBareReference ? undefined : this.id?.split("#")[0];
    const base = parent?.uri ?? DEFAULT_BASE;
    this.uri = id ? resolveUri(id, base) : base;
    this.resource = parent && this.uri === base ? parent.resource : this;
  }

  get root(): Place {
    return this.parent?.root ?? this;
  }

  charge(parts: number): void {
    this.source.visits += parts;
    if (this.source.visits > MOST_PLACES)
      throw limitError(`The schema has over ${MOST_PLACES} parts`, this.path);
  }

  get id(): string | undefined {
    return this.text(this.draft <= 4 ? "id" : "$id");
  }

  /** Up to draft 7, `$ref` silences its siblings. */
  get isBareReference(): boolean {
    return this.draft <= 7 && this.text("$ref") !== undefined;
  }

  private roleOf(key: string, value: unknown): Place["role"] {
    // A list of names under `dependencies` is no shorthand.
    if (this.role === "schemas")
      return this.key === "dependencies" && Array.isArray(value) ? "data" : "schema";
    if (this.role === "data") return "data";
    if ((Array.isArray(value) ? HOLDS_SCHEMAS_IN_ORDER : HOLDS_SCHEMAS_BY_NAME).test(key)) return "schemas";
    return HOLDS_SCHEMA.test(key) ? "schema" : "data";
  }

  get(key: string, value = this.value): unknown {
    const isOwn = typeof value === "object" && value !== null && Object.hasOwn(value, key);
    return isOwn ? (value as Record<string, unknown>)[key] : undefined;
  }

  /** Whether the schema has the keyword, and `strict` or its draft knows it. Python's serialisers write null for one left out. */
  has(keyword: string): boolean {
    const isTooNew = ([draft, names]: [number, RegExp]) => this.draft < draft && names.test(keyword);
    const value = this.get(keyword);
    const isGiven = value !== undefined && (value !== null || keyword === "const");
    return isGiven && (this.source.strict || !FIRST_DRAFTS.some(isTooNew));
  }

  /** The digits of a number, as written. */
  get digits(): string {
    const { parent, key, value } = this;
    const digits = numberText(Object(parent?.written), parent?.reading?.origins.get(key) ?? key);
    return Number(digits) === value ? digits : String(value);
  }

  text(key: string): string | undefined {
    const value = this.get(key);
    return typeof value === "string" ? value : undefined;
  }

  at(key: string): Place {
    const origin = this.source.strict ? this.reading?.origins.get(key) : key;
    const path = origin === null ? this.path : pointerTo(this.path, origin ?? key);
    return new Place(this.source, this.get(key), path, this, key);
  }

  children(): Place[] {
    const { value } = this;
    if (Array.isArray(value)) return Array.from(value, (_, index) => this.at(String(index)));
    const keys = isRecord(value) ? keysOf(value) : [];
    return keys.map((key) => this.at(key));
  }

  invalid(expected: string): WebConstrainError {
    const what = this.parent ? JSON.stringify(this.key) : "The schema";
    return new WebConstrainError("invalid-schema", `${what} must be ${expected}.`, this.path);
  }
}

const HOLDS_DATA = /^(const|enum|default|examples?)$/;

export class Document {
  private targets: Map<string, Place> | undefined;
  private readonly dynamicAnchors: (string | true)[] = [];

  constructor(private readonly root: Place) {}

  /** The schema that a `$ref`, `$dynamicRef` or `$recursiveRef` names. */
  resolve(reference: Place): Place {
    const { value: text, path, key } = reference;
    if (typeof text !== "string") throw reference.invalid("a string");
    const [address, encoded = ""] = text.split(/#(.*)/s);
    const fragment = encoded.replace(
      /(%[0-9a-f]{2})+/gi,
      (run) => new URLSearchParams(`=${run}`).get("") ?? run,
    );
    const uri = address ? resolveUri(address, reference.uri) : reference.uri;
    const resource = address ? this.index().get(uri) : reference.resource;
    if (!resource) {
      const message = `${JSON.stringify(text)} is in another document, and nothing is fetched. Copy it into $defs.`;
      throw new WebConstrainError("unsupported", message, path);
    }
    const isPointer = fragment === "" || fragment.startsWith("/");
    let target = isPointer ? follow(resource, fragment) : this.index().get(`${uri}#${fragment}`);
    // Many schemas give subschemas an id, and still mean their pointers to start at the root.
    if (target?.value === undefined && isPointer && !address) target = follow(this.root, fragment);
    // A schema pasted into another takes its `$defs` along, and its pointers still start at itself.
    for (
      let outer = reference.parent;
      outer && target?.value === undefined && !address && /^\/(\$defs|definitions)\//.test(fragment);
      outer = outer.parent
    ) {
      target = follow(outer, fragment);
    }
    if (target?.value === undefined) {
      const message = `${JSON.stringify(text)} names nothing in the schema. Define it, or correct the reference.`;
      throw new WebConstrainError("dangling-ref", message, path);
    }
    if (key !== "$ref") {
      this.index();
      const anchor = key === "$dynamicRef" ? fragment : true;
      const isDynamic = target.get(key === "$dynamicRef" ? "$dynamicAnchor" : "$recursiveAnchor") === anchor;
      if (isDynamic && this.dynamicAnchors.filter((other) => other === anchor).length > 1) {
        throw new WebConstrainError(
          "unsupported",
          `This ${key} has several possible targets. Use $ref.`,
          path,
        );
      }
    }
    return target;
  }

  /** Every id and anchor. Most schemas refer only by pointer, and never need it. */
  private index(): Map<string, Place> {
    if (this.targets) return this.targets;
    const targets = new Map<string, Place>();
    const seen = new Set<unknown>();
    const pending = [this.root];
    for (const place of pending) {
      if (typeof place.value !== "object" || seen.has(place.value)) continue;
      seen.add(place.value);
      const add = (uri: string) => targets.has(uri) || targets.set(uri, place);
      const id = place.id ?? (place.draft === UNSTATED_DRAFT ? place.text("id") : undefined);
      if (place.resource === place) add(place.uri);
      else if (id && !place.id) add(resolveUri(id, place.uri).replace(/#$/, ""));
      const dynamicAnchor = place.text("$dynamicAnchor");
      for (const name of [place.text("$anchor"), dynamicAnchor, id?.split("#")[1]]) {
        if (name) add(`${place.uri}#${name}`);
      }
      if (dynamicAnchor || place.get("$recursiveAnchor") === true)
        this.dynamicAnchors.push(dynamicAnchor ?? true);
      for (const child of place.children()) {
        if (HOLDS_DATA.test(child.key)) continue;
        for (const next of HOLDS_SCHEMAS_BY_NAME.test(child.key) ? child.children() : [child])
          pending.push(next);
      }
    }
    this.targets = targets;
    return targets;
  }
}

function follow(start: Place, pointer: string): Place {
  const steps = pointer.split("/").slice(1);
  return steps.reduce((place, step, index) => {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    const role = index === steps.length - 1 ? "schema" : undefined;
    const value = place.get(key, place.written) ?? place.get(key);
    return new Place(place.source, value, pointerTo(place.path, key), place, key, role);
  }, start);
}
