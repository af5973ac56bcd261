/** The formats that hold a JSON Schema, and the options that they give it. */

import { LIMITS } from "../../limits.ts";
import type { Term } from "../../terms/term.ts";
import type { Context } from "../context.ts";
import { schemaToTerm } from "../json-schema/index.ts";
import { xmlParameters } from "../json-schema/xml-parameters.ts";
import type { Field } from "./fields.ts";

export function schemaFormat(context: Context, format: Field, schema: Field): Term {
  if (!schema.isGiven) schema.expected("a JSON Schema");
  const [style, excludes, whitespaceCap] = ["style", "excludes", "max_whitespace_cnt"].map((key) =>
    format.at(key),
  );
  if (excludes.items().length > 0) {
    context.refuse(
      excludes.path,
      "excludes cannot be enforced on a schema. Give its strings a pattern instead.",
    );
  }
  const whitespaceRun = Math.min(
    whitespaceCap.isGiven ? whitespaceCap.integer(0) : Infinity,
    LIMITS.whitespaceRun,
  );
  const options = { ...context.options };
  if (format.at("any_order").flag()) options.keyOrder = "any";
  if (whitespaceRun === 0) options.whitespace = "compact";
  const isEscaped = format.at("type").value === "qwen_xml_parameter";
  if (isEscaped || style.value === "qwen_xml")
    return xmlParameters(context, schema, { ...options, whitespaceRun, isEscaped });
  if ((style.value ?? "json") !== "json") style.unsupported('Use the style "json" or "qwen_xml"');
  return schemaToTerm(context, schema.value, { path: schema.path, padded: false, options, whitespaceRun });
}
