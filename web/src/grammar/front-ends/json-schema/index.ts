/** The JSON Schema front end: document, then rules, then shapes, then plans, then terms. */

import type { StandardJSONSchemaV1 } from "@standard-schema/spec";
import { WebConstrainError } from "../../../errors.ts";
import type { CompileOptions } from "../../../types.ts";
import type { Term } from "../../terms/term.ts";
import type { Context } from "../context.ts";
import { parseJson } from "../json-text.ts";
import { Place } from "./document.ts";
import { Logic } from "./logic.ts";
import { Planner } from "./planner.ts";
import { Reader } from "./reader.ts";
import type { Rule } from "./rule.ts";
import { Syntax } from "./syntax.ts";

export interface SchemaPlacement {
  /** Prefixes the pointers in findings and errors. */
  path: string;
  /** Whether the flexible layout also allows whitespace around the root value. */
  padded: boolean;
  /** Overrides `context.options`. */
  options?: CompileOptions;
  /** A lower cap on whitespace in a row, for the flexible layout. */
  whitespaceRun?: number;
}

/** `schema` is an object, a boolean, JSON text or a Standard JSON Schema. */
export function schemaToTerm(context: Context, schema: unknown, placement: SchemaPlacement): Term {
  const { path, padded } = placement;
  const options = { ...context.options, ...placement.options };
  const rule = readSchema(context, schema, path);
  const syntax = new Syntax(context, options.whitespace, placement.whitespaceRun);
  const term = new Planner(syntax, new Logic(context, path), options).termFor(rule);
  return padded ? context.terms.seqOf([syntax.gap, term, syntax.gap]) : term;
}

export function readSchema(context: Context, schema: unknown, path: string): Rule {
  return new Reader(context, new Place(toJson(schema, path), path)).read();
}

export function toJson(schema: unknown, path: string): unknown {
  if (typeof schema === "string") return parseJson(schema, path);
  if (Object(schema) !== schema || Array.isArray(schema)) return schema;
  const prototype = Object.getPrototypeOf(schema);
  const isPlain = prototype === null || Object.getPrototypeOf(prototype) === null;
  // zod hides a "~standard" on the JSON that it emits, but that JSON may have been edited since.
  if (isPlain && !Object.keys(schema as object).includes("~standard")) return schema;
  const converter = (schema as Partial<StandardJSONSchemaV1>)["~standard"]?.jsonSchema;
  try {
    if (!converter) throw new Error("it is neither plain JSON nor a Standard JSON Schema");
    // What the model writes is the input of the caller's validator.
    return converter.input({ target: "draft-2020-12" });
  } catch (cause) {
    const message = `The schema cannot be read as JSON Schema (${(cause as Error).message}). Convert it first.`;
    throw new WebConstrainError("invalid-schema", message, path, { cause });
  }
}
