/** ajv as an independent validator, held to each schema's own draft. */

import { Ajv, type AnySchema, type Options, type ValidateFunction } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import AjvDraft4 from "ajv-draft-04";
import addFormats, { type FormatName } from "ajv-formats";

/** ajv-formats also knows some of OpenAPI's, which are annotations in JSON Schema. */
const STANDARD_FORMATS =
  `date time date-time duration email hostname ipv4 ipv6 uri uri-reference uri-template uuid
  json-pointer relative-json-pointer regex`.split(/\s+/) as FormatName[];

/** Real schemas hold patterns that are valid only without the `u` flag. */
function lenientRegExp(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, flags);
  } catch {
    return new RegExp(source);
  }
}

const OPTIONS: Options = {
  strict: false,
  strictNumbers: true,
  meta: false,
  validateSchema: false,
  ownProperties: true,
  logger: false,
  code: { optimize: false, regExp: Object.assign(lenientRegExp, { code: "lenientRegExp" }) },
};

export function ajvFor(draft: number): Ajv {
  const options = { ...OPTIONS, ignoreKeywordsWithRef: draft <= 7 };
  const Validator = draft <= 4 ? AjvDraft4 : draft <= 7 ? Ajv : draft === 2019 ? Ajv2019 : Ajv2020;
  const ajv = new Validator(options);
  const unknown = [
    ...(draft > 4 ? ["id"] : ["const", "contains", "propertyNames"]),
    ...(draft < 7 ? ["if", "then", "else"] : []),
  ];
  for (const keyword of unknown) ajv.removeKeyword(keyword);
  return addFormats(ajv, { formats: STANDARD_FORMATS, keywords: false });
}

/** Null if ajv cannot compile the schema. */
export function ajvValidator(schema: AnySchema): ValidateFunction | null {
  const stated = typeof schema === "object" && schema.$schema?.match(/json-schema\.org\/draft[-/]0?(\d+)/);
  try {
    return ajvFor(stated ? Number(stated[1]) : 2020).compile(schema) as ValidateFunction;
  } catch {
    return null;
  }
}
