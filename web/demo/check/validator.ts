/** Asks ajv which rules of a schema a value breaks. */

import Ajv07, { type ErrorObject, type Options } from "ajv";
import Ajv2019 from "ajv/dist/2019.js";
import Ajv2020 from "ajv/dist/2020.js";
import Ajv04 from "ajv-draft-04";
import addFormats, { type FormatName } from "ajv-formats";
import { FORMATS } from "../../src/grammar/front-ends/json-schema/formats.ts";
import { HOLDS_SCHEMAS_BY_NAME } from "../../src/grammar/front-ends/json-schema/library-schemas.ts";
import { compile } from "../../src/index.ts";
import { shortened } from "../format.ts";
import { isObject, pointerTo } from "../json-tree.ts";
import { BYTE_BUNDLE } from "./any-text.ts";
import { fitsWidth, isMultipleOf, ranking } from "./numbers.ts";

export interface BrokenRule {
  /** Of the value at fault. */
  pointer: string;
  keyword: string;
  /** Follows the field's name. */
  message: string;
}

const DRAFTS = [
  [/draft-04/, Ajv04],
  [/draft-0[67]/, Ajv07],
  [/2019-09/, Ajv2019],
] as const;
/** The formats of which the library leaves out some valid values. */
const NARROWED =
  "date time date-time uri uri-reference uri-template email hostname regex relative-json-pointer";
const lenient = addFormats(new Ajv07({ strict: false }), NARROWED.split(" ") as FormatName[]);
/** ajv also takes a space for the T, and an offset with no colon. */
const SLOPPY_TIME = /\s|[+-]\d{2}(?:\d{2})?$/;
const NULLABLE = "x-nullable";
const COUNT = /^m(?:in|ax)(?:Length|Items|Properties|Contains)$/;
/** A branch with another type or tag than the value's was hardly the one that was meant. */
const [OTHER_TYPE, OTHER_TAG] = [1e6, 1e3];
const WORDS: Record<string, string> = {
  "<": "less than",
  "<=": "at most",
  ">": "more than",
  ">=": "at least",
};

/** Both are JSON text. Throws if ajv cannot read the schema. */
export function brokenRules(schemaText: string, text: string, strict = false): BrokenRule[] {
  const { ranked, written } = ranking(schemaText, text);
  const schema = standardized(JSON.parse(ranked(schemaText)), written) as object;
  const draft = String(Object(schema).$schema);
  const Ajv = DRAFTS.find(([name]) => name.test(draft))?.[1] ?? Ajv2020;
  const ajv = new Ajv({ ...OPTIONS, ignoreKeywordsWithRef: Ajv === Ajv04 || Ajv === Ajv07 });
  if (Ajv !== Ajv04) ajv.removeKeyword("id"); // ajv refuses it, where other validators ignore it
  ajv.removeKeyword("format");
  ajv.addKeyword({
    keyword: "format",
    type: ["string", "number"],
    compile(format, owner) {
      const testText = formatTest(owner, strict);
      return (data) =>
        typeof data === "string" ? testText(data) : !strict || fitsWidth(written(data), format);
    },
  });
  const validate = (step: number, data: number) => isMultipleOf(written(data), written(step));
  ajv.removeKeyword("multipleOf").addKeyword({ keyword: "multipleOf", type: "number", validate });
  ajv.addSchema(schema, "root");
  const pointers = pointersIn(schema);
  const pointerOf = (part: unknown) => pointers.get(part) ?? "";

  function errorsOf(schemaPointer: string, data: unknown, at: string): ErrorObject[] {
    const validate = ajv.compile({
      $ref: `root#${schemaPointer.split("/").map(encodeURIComponent).join("/")}`,
    });
    validate(data);
    return (validate.errors ?? []).map((error) => ({ ...error, instancePath: at + error.instancePath }));
  }

  /** ajv lists the errors of every branch before the error of their choice. Only the closest branch's help. */
  function pruned(all: ErrorObject[]): ErrorObject[] {
    const kept: ErrorObject[] = [];
    for (let errors = [...all], last = errors.pop(); last; last = errors.pop()) {
      const { keyword, parentSchema, data, instancePath, params } = last;
      const own = pointerTo(pointerOf(parentSchema), keyword);
      if (data === null && parentSchema?.[NULLABLE]) {
        errors = errors.filter((error) => error.instancePath !== instancePath);
      } else if (keyword === "anyOf" || keyword === "oneOf") {
        const branches = (last.schema as unknown[]).map((_, i) =>
          errorsOf(`${own}/${i}`, data, instancePath),
        );
        const theirs = new Set(branches.flat().map(keyOf));
        errors = errors.filter((error) => !theirs.has(keyOf(error)));
        kept.unshift(...(params.passingSchemas ? [last] : closest(last, branches.map(pruned))));
      } else if (keyword === "contains" || keyword === "propertyNames") {
        errors = errors.filter((error) => !`${pointerOf(error.parentSchema)}/`.startsWith(`${own}/`));
        kept.unshift(last);
      } else if (keyword !== "if") kept.unshift(last);
    }
    return kept;
  }

  const keyOf = (error: ErrorObject) =>
    `${error.instancePath} ${pointerOf(error.parentSchema)} ${error.keyword}`;
  return pruned(errorsOf("", JSON.parse(ranked(text)), "")).map((error) => describe(error, written));
}

/** Counts are not ranked, and ajv would refuse Gemini's and OpenAPI's spellings. A map's keys are no keywords. */
function standardized(schema: unknown, written: Writer, isMap = false): unknown {
  if (Array.isArray(schema)) return schema.map((each) => standardized(each, written));
  if (!isObject(schema)) return schema;
  const entries = Object.entries(schema).map(([key, value]) => {
    if (isMap && key === "__proto__") throw new TypeError("ajv passes over a property named __proto__.");
    if (isMap) return [key, standardized(value, written)];
    if (key === "const" || key === "enum") return [key, value];
    if (key === "type" && typeof value === "string") return [key, value.toLowerCase()];
    if (key === "required" && !Array.isArray(value)) return [key, []];
    if (COUNT.test(key) && typeof value === "number") return [key, Number(written(value))];
    return [
      key === "nullable" ? NULLABLE : key,
      standardized(value, written, HOLDS_SCHEMAS_BY_NAME.test(key)),
    ];
  });
  return Object.fromEntries(entries);
}

/** The library's own matcher reads the same dialects as the mask, and no pattern can make it backtrack. */
function stringTest(keywords: object, strict?: boolean): (text: string) => boolean {
  const grammar = compile(BYTE_BUNDLE, { schema: { type: "string", ...keywords } }, { strict });
  return (text) => grammar.matches(JSON.stringify(text));
}

/** Strict adds OpenAPI's and pydantic's formats, unless the values are stated. A pattern tells which durations are meant. */
function formatTest({ format, pattern, ...rest }: Record<string, string>, strict: boolean) {
  const isUsual = strict && !FORMATS.has(format) && !pattern && !("enum" in rest || "const" in rest);
  const admits = stringTest({ format, ...(format === "duration" && { pattern }) }, isUsual);
  const mayBeLeftOut = (text: string) =>
    format in lenient.formats && !(/time/.test(format) && SLOPPY_TIME.test(text));
  return (text: string) =>
    admits(text) || (mayBeLeftOut(text) && lenient.validate({ type: "string", format }, text));
}

function regExp(pattern: string, flags: string) {
  try {
    return { test: stringTest({ pattern }), toString: () => pattern }; // ajv caches by the string
  } catch {
    return new RegExp(pattern, flags);
  }
}

const OPTIONS: Options = {
  allErrors: true,
  verbose: true,
  strict: false,
  validateSchema: false,
  logger: false,
  ownProperties: true,
  code: { regExp: Object.assign(regExp, { code: "" }) },
};

function pointersIn(
  value: unknown,
  pointer = "",
  pointers = new Map<unknown, string>(),
): Map<unknown, string> {
  if (typeof value !== "object" || value === null) return pointers;
  pointers.set(value, pointer);
  for (const [key, child] of Object.entries(value)) pointersIn(child, pointerTo(pointer, key), pointers);
  return pointers;
}

/** The errors of the branch that was meant, or else one error whose `options` say what each likely branch asks. */
function closest(choice: ErrorObject, branches: ErrorObject[][]): ErrorObject[] {
  const weight = ({ keyword, instancePath, params }: ErrorObject): number => {
    if (params.options) return Math.min(...params.options.map(weight));
    if (instancePath === choice.instancePath) return keyword === "type" ? OTHER_TYPE : 1;
    return keyword === "const" || (keyword === "enum" && params.allowedValues.length === 1) ? OTHER_TAG : 1;
  };
  const worstFirst = branches.map((errors) => errors.toSorted((a, b) => weight(b) - weight(a)));
  const least = Math.min(...worstFirst.map(([worst]) => weight(worst)));
  const likely = worstFirst.filter(([worst]) => weight(worst) === least);
  if (likely.length === 1 && least === 1) return likely[0];
  // An enum says more than the type beside it.
  const options = likely.flatMap((errors) => {
    const error =
      errors.find((each) => each.keyword === "enum" && each.instancePath === errors[0].instancePath) ??
      errors[0];
    return error.params.options ?? error;
  });
  const isOnePlace = options.every(({ instancePath }) => instancePath === options[0].instancePath);
  return [{ ...(isOnePlace ? options[0] : choice), keyword: choice.keyword, params: { options } }];
}

type Writer = (ranked: unknown) => string;

function describe(error: ErrorObject, written: Writer): BrokenRule {
  const { keyword, instancePath, params, data } = error;
  const extra = params.additionalProperty ?? params.unevaluatedProperty ?? params.propertyName;
  if (extra !== undefined)
    return {
      pointer: pointerTo(instancePath, extra),
      keyword,
      message: "is a key that the schema does not allow",
    };
  const given = Object(data) === data ? "" : `is ${shortened(written(data))}, but `;
  return { pointer: instancePath, keyword, message: given + demandOf(error, written) };
}

function demandOf(error: ErrorObject, written: Writer): string {
  const { keyword, params, message = "", data } = error;
  if (params.options) {
    const demands = params.options.map((option: ErrorObject) => {
      const field = option.instancePath.slice(error.instancePath.length);
      return (field && `its ${field} `) + demandOf(option, written);
    });
    return [...new Set(demands)]
      .join(", or ")
      .replaceAll(", or must be of type", " or of type")
      .replaceAll(", or must be", " or");
  }
  if (keyword === "required") return `lacks the key ${JSON.stringify(params.missingProperty)}`;
  if (keyword === "additionalProperties")
    return `must not have the key ${JSON.stringify(params.additionalProperty)}`;
  if (keyword === "enum")
    return `must be one of ${shortened(params.allowedValues.map(written).join(", "), 160)}`;
  if (keyword === "const") return `must be ${shortened(written(params.allowedValue), 160)}`;
  if (keyword === "type") return `must be of type ${[params.type].flat().join(" or ")}`;
  if (keyword === "multipleOf") return `must be a multiple of ${written(error.schema)}`;
  if (params.comparison) return `must be ${WORDS[params.comparison]} ${written(params.limit)}`;
  if (keyword === "false schema") return "is not allowed there";
  if (keyword === "oneOf") return "matches more than one branch, and must match exactly one";
  if (keyword === "not") return 'matches the schema under "not"';
  if (keyword === "format") {
    const lacksOffset = /time$/.test(String(error.schema)) && /\d\d:\d\d:\d\d(?:\.\d+)?$/.test(String(data));
    if (lacksOffset) return `has no offset: a ${error.schema} ends in Z, or in an offset such as +01:00`;
    return `must have the format ${error.schema}`;
  }
  return message.replace("NOT", "not");
}
