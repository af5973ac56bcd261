/** The JSON Schema front end: document, then rules, then shapes, then writers, then terms. */

import type { CompileOptions } from "../../../types.ts";
import type { Term } from "../../terms/term.ts";
import type { Context } from "../context.ts";
import { Place } from "./document.ts";
import { Logic } from "./logic.ts";
import type { Quotes } from "./quote-scope.ts";
import { readRules, rootPlace } from "./reader.ts";
import type { Rule } from "./rule.ts";
import { Syntax } from "./syntax.ts";
import { ValueGraph } from "./value-graph.ts";
import { unwrap } from "./wrappers.ts";

export interface SchemaPlacement {
  /** Prefixes the pointers in findings and errors. */
  path: string;
  /** Whether the flexible layout also allows whitespace around the root value. */
  padded: boolean;
  /** Overrides `context.options`. */
  options?: CompileOptions;
  /** A lower cap on whitespace in a row, for the flexible layout. */
  whitespaceRun?: number;
  quotes?: Quotes;
}

/** `schema` is an object, a boolean, JSON text, a Standard JSON Schema, or a place within a schema. */
export function schemaToTerm(context: Context, schema: unknown, placement: SchemaPlacement): Term {
  const { path, padded, quotes } = placement;
  const options = { ...context.options, ...placement.options };
  const rule = readSchema(context, schema, path);
  const syntax = new Syntax(context, options.whitespace, placement.whitespaceRun);
  const graph = (hasQuotes: boolean) => new ValueGraph(syntax, new Logic(context, path, hasQuotes), options);
  // The faults of a schema are those that it has without quotes.
  const free = graph(false).termFor(rule);
  const term = quotes ? graph(true).quotingTermFor(rule, quotes) : free;
  return padded ? context.terms.seqOf([syntax.gap, term, syntax.gap]) : term;
}

export function readSchema(context: Context, given: unknown, outerPath: string): Rule {
  if (given instanceof Place) return readRules(context, given);
  const [schema, path] = unwrap(given, outerPath);
  if (path !== outerPath) {
    context.warn("wrapped-schema", path, `The schema is inside a wrapper. Pass what is at ${path}.`);
  }
  return readRules(context, rootPlace(schema, path, context.options.strict));
}
