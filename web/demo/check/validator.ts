/** Asks ajv which rules of a schema a value breaks. */

import Ajv07, { type ErrorObject, type Options } from "ajv";
import Ajv2019 from "ajv/dist/2019.js";
import Ajv2020 from "ajv/dist/2020.js";
import Ajv04 from "ajv-draft-04";
import addFormats, { type FormatName } from "ajv-formats";
import { compile } from "../../src/index.ts";
import { shortened } from "../format.ts";
import { isObject, pointerTo } from "../json-tree.ts";
import { BYTE_BUNDLE } from "./any-text.ts";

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
/** Without OpenAPI's, such as int32, which are annotations here. */
const FORMATS =
  "date time date-time duration uri uri-reference uri-template email hostname ipv4 ipv6 regex uuid json-pointer relative-json-pointer";
const UPPER_CASE_TYPE = /^(?:OBJECT|ARRAY|STRING|NUMBER|INTEGER|BOOLEAN|NULL)$/;
const NULLABLE = "x-nullable";
/** A branch that fails on one of these was hardly the one that was meant. */
const TELLING = ["type", "const"];

const WORDS: Record<string, string> = {
  NOT: "not",
  "<": "less than",
  "<=": "at most",
  ">": "more than",
  ">=": "at least",
};

/** Throws if ajv cannot read the schema. */
export function brokenRules(schemaText: string, value: unknown): BrokenRule[] {
  const schema = JSON.parse(schemaText, standardized);
  const draft = String(Object(schema).$schema);
  const Ajv = DRAFTS.find(([name]) => name.test(draft))?.[1] ?? Ajv2020;
  const ajv = new Ajv(OPTIONS);
  if (Ajv !== Ajv04) ajv.removeKeyword("id"); // ajv refuses it, where other validators ignore it
  addFormats(ajv as Ajv07, FORMATS.split(" ") as FormatName[]);
  for (const format of ["iri", "iri-reference"])
    ajv.addFormat(format, (text) => stringTest({ format })(text));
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
        const [closest, next] = branches
          .map(pruned)
          .sort((a, b) => distance(a, instancePath) - distance(b, instancePath));
        const isClear =
          !params.passingSchemas && distance(closest, instancePath) < distance(next, instancePath);
        kept.unshift(...(isClear ? closest : [last]));
      } else if (keyword === "contains" || keyword === "propertyNames") {
        errors = errors.filter((error) => !`${pointerOf(error.parentSchema)}/`.startsWith(`${own}/`));
        kept.unshift(last);
      } else if (keyword !== "if") kept.unshift(last);
    }
    return kept;
  }

  const keyOf = (error: ErrorObject) =>
    `${error.instancePath} ${pointerOf(error.parentSchema)} ${error.keyword}`;
  return pruned(errorsOf("", value, "")).map(describe);
}

/** Gemini's and OpenAPI's spellings, which the library reads and ajv would refuse. */
function standardized(key: string, value: unknown): unknown {
  if (key === "type" && typeof value === "string" && UPPER_CASE_TYPE.test(value)) return value.toLowerCase();
  if (key === "required" && (value === null || typeof value === "boolean")) return undefined;
  if (!isObject(value) || typeof value.nullable !== "boolean") return value;
  const { nullable, ...rest } = value;
  return { ...rest, [NULLABLE]: nullable };
}

/** The library's own matcher reads the same dialects as the mask, and no pattern can make it backtrack. */
function stringTest(keywords: object): (text: string) => boolean {
  const grammar = compile(BYTE_BUNDLE, { schema: { type: "string", ...keywords } });
  return (text) => grammar.matches(JSON.stringify(text));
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
  multipleOfPrecision: 9,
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

function distance(errors: ErrorObject[] | undefined, at: string): number {
  const weights = errors?.map(({ keyword, instancePath }) => {
    return !TELLING.includes(keyword) ? 1 : instancePath === at ? 1000 : keyword === "const" ? 100 : 1;
  });
  return weights?.reduce((sum, weight) => sum + weight, 0) ?? Infinity;
}

function describe(error: ErrorObject): BrokenRule {
  const { keyword, instancePath, params, data } = error;
  const extra = params.additionalProperty ?? params.unevaluatedProperty ?? params.propertyName;
  if (extra !== undefined) {
    return {
      pointer: pointerTo(instancePath, extra),
      keyword,
      message: "is a key that the schema does not allow",
    };
  }
  const isScalar = !isObject(data) && !Array.isArray(data);
  const given = isScalar ? `is ${shortened(JSON.stringify(data))}, but ` : "";
  return { pointer: instancePath, keyword, message: given + demandOf(error) };
}

function demandOf({ keyword, params, message = "", data }: ErrorObject): string {
  const listed = (values: unknown[]) => shortened(values.map((each) => JSON.stringify(each)).join(", "), 160);
  if (keyword === "required") return `lacks the key ${listed([params.missingProperty])}`;
  if (keyword === "enum") return `must be one of ${listed(params.allowedValues)}`;
  if (keyword === "const") return `must be ${listed([params.allowedValue])}`;
  if (keyword === "type") return `must be of type ${[params.type].flat().join(" or ")}`;
  if (keyword === "false schema") return "is not allowed there";
  if (keyword === "oneOf" && params.passingSchemas)
    return "matches more than one branch, and must match exactly one";
  if (keyword === "oneOf" || keyword === "anyOf") return "matches none of the branches";
  if (keyword === "format" && /time$/.test(params.format) && /\d\d:\d\d:\d\d(?:\.\d+)?$/.test(String(data))) {
    return `has no offset: a ${params.format} ends in Z, or in an offset such as +01:00`;
  }
  return message.replace(/\bNOT\b|(?<=^must be )[<>]=?/, (word) => WORDS[word]);
}
