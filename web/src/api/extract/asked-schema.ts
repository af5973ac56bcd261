/** A small model writes null far sooner than it leaves a key out, so it is asked for each optional field as nullable. */

import { showAsGiven } from "../../chat/instructions/json.ts";
import type { Outline } from "../../chat/outline.ts";
import type { Place } from "../../chat/schema-guide.ts";
import { isRecord, keysOf, objectOf } from "../../grammar/front-ends/json-text.ts";

type Fields = Record<string, unknown>;

/** A reference of these kinds may lead to a field, and would then reach its nullable form. */
export const REFERS_TO_FIELD = /"\$(anchor|dynamicAnchor)":|"\$ref":"([^#]|[^"]*\/properties\/)/;
const MAY_FORBID_NULL = /^(const|allOf|anyOf|oneOf|not|if|\$ref|\$dynamicRef)$/;

/** The result is JSON text. An answer to it fits the app's schema once the nulls that that forbids are left out. */
export function askedSchema(outline: Outline): string {
  const root = outline.guide.root.given;
  const given = showAsGiven(root, "");
  if (REFERS_TO_FIELD.test(given)) return given;
  const objects = plainObjects(outline);

  function rewritten(json: unknown): unknown {
    if (Array.isArray(json)) return json.map(rewritten);
    if (!isRecord(json) || !keysOf(json).some((key) => Object(json[key]) === json[key])) return json;
    const copy = Object.fromEntries(keysOf(json).map((key) => [key, rewritten(json[key])]));
    const object = objects.get(json);
    if (!object) return copy;
    const { keys, required } = object;
    const fields = keys.map((key): [string, unknown] => {
      const field = (copy.properties as Fields)[key];
      const staysAsItIs = required.includes(key) || [null, []].some((empty) => object.child(key).fits(empty));
      return [key, staysAsItIs ? field : nullable(field)];
    });
    return { ...copy, properties: objectOf(new Map(fields)), required: [...new Set([...keys, ...required])] };
  }
  return showAsGiven(rewritten(root), "");
}

function nullable(field: unknown): unknown {
  if (!isRecord(field) || !field.type || keysOf(field).some((key) => MAY_FORBID_NULL.test(key)))
    return { anyOf: [field, { type: "null" }] };
  const choices = Array.isArray(field.enum) && { enum: [...field.enum, null] };
  return { ...field, type: [...new Set([field.type, "null"].flat())], ...choices };
}

/** The schemas of objects that no union or condition looks into, so that one more key changes no verdict on them. */
function plainObjects(root: Outline): Map<unknown, Outline> {
  const objects = new Map<unknown, Outline>();
  const tied = new Set<Place>();
  const outlines = new Set([root]);
  for (const outline of outlines) {
    if (!outline.isPlain) {
      for (const place of outline.places) tied.add(place);
      continue;
    }
    for (const place of outline.places) if (place.has("properties")) objects.set(place.given, outline);
    for (const key of [...outline.keys, 0]) outlines.add(outline.child(key));
  }
  for (const place of tied) {
    objects.delete(place.given);
    const keys = place.role === "data" ? [] : keysOf(Object(place.value));
    const inner = keys
      .filter((key) => !/^(\$defs|definitions)$/.test(key))
      .map((key) => root.guide.at(place, key));
    for (const each of [...inner, root.guide.target(place)]) if (each) tied.add(each);
  }
  return objects;
}
