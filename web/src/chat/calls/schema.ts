/** A tool's parameters, read once, from which terms are cut in any syntax. */

import { WebConstrainError } from "../../errors.ts";
import type { Context } from "../../grammar/front-ends/context.ts";
import { readSchema } from "../../grammar/front-ends/json-schema/index.ts";
import { keyword, Logic } from "../../grammar/front-ends/json-schema/logic.ts";
import { objectCases, type Region, regionsOf } from "../../grammar/front-ends/json-schema/object-cases.ts";
import { Rule } from "../../grammar/front-ends/json-schema/rule.ts";
import type { ObjectShape, Shape } from "../../grammar/front-ends/json-schema/shapes.ts";
import { Syntax } from "../../grammar/front-ends/json-schema/syntax.ts";
import { ValueGraph } from "../../grammar/front-ends/json-schema/value-graph.ts";
import type { Term } from "../../grammar/terms/term.ts";
import { INPUT } from "../custom-tool.ts";
import type { Tool } from "../offer.ts";
import type { JsonLayout } from "./format.ts";
import { InputTerms } from "./input.ts";

export class ToolSchema {
  readonly logic: Logic;
  readonly root: readonly Rule[];
  /** Present if a grammar or a pattern constrains the one argument. */
  readonly input?: InputTerms;
  private readonly site;

  constructor(
    readonly context: Context,
    readonly tool: Tool,
  ) {
    const { path, input } = tool;
    if (input && input.syntax !== "text") this.input = new InputTerms(context, input);
    this.logic = new Logic(context, path);
    this.root = [readSchema(context, tool.parameters, path)];
    this.site = { logic: this.logic, syntax: new Syntax(context, "compact"), path };
  }

  /** The arguments as JSON. Throws if there can be none. */
  json(layout: JsonLayout): Term {
    const { context, input } = this;
    const chosen = context.options.whitespace;
    const whitespace = chosen === "flexible" ? chosen : (layout.whitespace ?? chosen);
    if (!input) return this.plan(this.root, "object", { ...layout, whitespace });
    const { gap, colon } = new Syntax(context, whitespace);
    const [open, key, close] = ["{", `"${INPUT}"`, "}"].map((text) => context.literal(text));
    return context.terms.seqOf([open, gap, key, colon, input.doubleQuoted(), gap, close]);
  }

  /** The values of one type as JSON; `never` if there are none. */
  jsonOf(rules: readonly Rule[], type: Shape["type"], layout: JsonLayout): Term {
    try {
      return this.plan(rules, type, layout);
    } catch (error) {
      if (error instanceof WebConstrainError && error.code === "unsatisfiable")
        return this.context.terms.never;
      throw error;
    }
  }

  shapesOf(rules: readonly Rule[]): Shape[] {
    return this.logic.writableShapes(this.logic.conjunction(rules));
  }

  /** The objects that satisfy the rules, with no dependencies left between their keys. */
  objectsOf(rules: readonly Rule[]): ObjectShape[] {
    // Beside a maximum count, dependencies are split into cases.
    const bounded = (shape: ObjectShape) =>
      shape.dependencies.length > 0 ? { ...shape, max: Math.min(shape.max, Number.MAX_SAFE_INTEGER) } : shape;
    const objects = this.shapesOf(rules).filter((shape) => shape.type === "object");
    return objectCases(objects.map(bounded), this.site, this.context.options.strict);
  }

  extraKeysOf(shape: ObjectShape): Region[] {
    return regionsOf(shape, this.site);
  }

  private plan(rules: readonly Rule[], type: Shape["type"], layout: JsonLayout): Term {
    const { context, logic } = this;
    const { whitespace = context.options.whitespace, sortsKeys } = layout;
    const { path } = logic.conjunction(rules);
    const ofType = keyword(path, (shape) => (shape.type === type ? [shape] : []));
    const options = { ...context.options, whitespace, ...(sortsKeys && { keyOrder: "any" as const }) };
    return new ValueGraph(new Syntax(context, whitespace), logic, options).termFor(
      new Rule("all", path, [...rules, ofType]),
    );
  }
}
