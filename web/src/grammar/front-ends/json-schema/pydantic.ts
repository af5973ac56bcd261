/** What pydantic demands of a value, where its schema only hints at it. */

import type { Fields, Reading } from "./reading.ts";

/** Only `HttpUrl` has this limit. */
const HTTP_URL_LENGTH = 2083;
/** How pydantic 2.12 starts the pattern of a `Decimal`. */
const DECIMAL_START = "^(?!^[-+.]*$)";

export function readPydantic(schema: Reading): void {
  // A tag with a default is not listed as required, but the union cannot be read without it. OpenAPI says the same.
  const tag = Object(schema.get("discriminator")).propertyName;
  if (typeof tag === "string" && (schema.get("oneOf") || schema.get("anyOf"))) schema.require([tag]);
  if (
    schema.get("format") === "uri" &&
    schema.get("maxLength") === HTTP_URL_LENGTH &&
    schema.get("minLength") === 1
  )
    schema.set({ format: "http-url" });

  const [number, text, ...others] = [schema.get("anyOf")].flat() as (Fields | undefined)[];
  const pattern = text?.pattern;
  if (number?.type !== "number" || typeof pattern !== "string" || !pattern.startsWith(DECIMAL_START)) return;
  // Only the number has the bounds. Only the string has the limits on digits, in a pattern that lacks its last `$`.
  const [, whole, places] = /(?:\{0,(\d+)\}|\*)\\\.\??\\d\{0,(\d+)/.exec(pattern) ?? [];
  const limits = {
    ...(places && { multipleOf: Number(`1e-${places}`) }),
    ...(whole && { exclusiveMinimum: -(10 ** +whole), exclusiveMaximum: 10 ** +whole }),
  };
  const texts = Object.keys(number).length > 1 ? [] : [{ ...text, pattern: `${pattern}$` }];
  schema.set({ anyOf: [{ ...limits, ...number }, ...texts, ...others] });
}
