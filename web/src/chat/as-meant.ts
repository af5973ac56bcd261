/** Writes a constraint out as `strict` reads it, so that a model is shown what is enforced and not the slips. */

import { withoutSlashes } from "../grammar/chars/regex.ts";
import type { Place } from "../grammar/front-ends/json-schema/document.ts";
import { rootPlace } from "../grammar/front-ends/json-schema/reader.ts";
import { unwrap } from "../grammar/front-ends/json-schema/wrappers.ts";
import { parseJson } from "../grammar/front-ends/json-text.ts";
import type { AnswerConstraint } from "./constraint.ts";
import { showAsGiven, showParameters } from "./instructions/json.ts";
import type { Tool } from "./offer.ts";

/** `schema` and the result are JSON text. */
export function schemaAsMeant(schema: string): string {
  return write(rootPlace(...unwrap(schema, ""), true));
}

export function constraintAsMeant(constraint: AnswerConstraint): AnswerConstraint {
  if ("schema" in constraint) return { ...constraint, schema: schemaAsMeant(constraint.schema) };
  if (!("regex" in constraint) || typeof constraint.regex !== "string") return constraint;
  return { regex: withoutSlashes(constraint.regex, true) ?? constraint.regex };
}

export function toolAsMeant(tool: Tool): Tool {
  const { given } = tool;
  const show = (parameters: string) => showParameters(parseJson(schemaAsMeant(parameters), ""));
  const parameters = show(tool.parameters);
  // The two differ only for a tool that was given no parameters, or an empty schema.
  const written = given.function.parameters;
  const shown = written === tool.parameters ? parameters : written && show(written);
  return {
    ...tool,
    parameters,
    given: { ...given, function: { ...given.function, parameters: shown } },
  };
}

function write(place: Place): string {
  const { value, key, role } = place;
  if (typeof value === "number") return place.digits;
  if (role === "data" && key === "pattern" && typeof value === "string")
    return JSON.stringify(withoutSlashes(value, false) ?? value);
  if (role === "data" || Object(value) !== value) return showAsGiven(value, "");
  if (Array.isArray(value)) return `[${place.children().map(write)}]`;
  return `{${place.children().map((child) => `${JSON.stringify(child.key)}:${write(child)}`)}}`;
}
