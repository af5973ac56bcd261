import { expect } from "vitest";
import { extract } from "../../src/api/extract/index.ts";
import { scriptedEngine } from "../decode/scripted-host.ts";

/** JSON in the engine's own layout. */
export function spaced(value): string {
  if (Array.isArray(value)) return `[${value.map(spaced).join(", ")}]`;
  if (Object(value) !== value) return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, inner]) => `${JSON.stringify(key)}: ${spaced(inner)}`)
    .join(", ")}}`;
}

/**
 * An engine whose model would like to answer `form`, a value or a function of the text that it is shown.
 * Asked for one field, it gives that field of `alone`, or else of the form.
 */
export function reader(form, { alone = {}, ...script } = {}) {
  const asked: string[] = [];
  const writes = (prompt: string) => {
    const message = prompt.slice(prompt.lastIndexOf("<|user|>") + 8, prompt.lastIndexOf("<|end|>"));
    const [, text = message, key] = /^(.*)\n\nFrom the text above, copy "(.*?)"/s.exec(message) ?? [];
    if (asked.at(-1) !== (key ?? "form")) asked.push(key ?? "form");
    const value = typeof form === "function" ? form(text) : form;
    return spaced(key === undefined ? value : { [key]: alone[key] ?? value?.[key] ?? null });
  };
  return { ...scriptedEngine({ writes, ...script }), asked };
}

export const read = (form, schema, text, options?) => extract(reader(form).engine, { schema }, text, options);

export const quoted = (text, sources) =>
  Object.fromEntries(Object.entries(sources).map(([at, { start, end }]) => [at, text.slice(start, end)]));

export const partAt = (value, pointer) =>
  pointer
    .split("/")
    .slice(1)
    .reduce((part, step) => part?.[step.replaceAll("~1", "/").replaceAll("~0", "~")], value);

/** Extracts, and checks that each update keeps whatever the one before it called finished. */
export async function watched(engine, schema, text, options = {}) {
  const updates = [];
  const onProgress = (update) => updates.push(update);
  const result = await extract(engine, { schema }, text, { ...options, onProgress });
  const stateOf = ({ finished, partial, sources }, at) => [
    finished.has(at),
    partAt(partial, at),
    sources[at],
  ];
  updates.slice(1).forEach((update, index) => {
    for (const at of updates[index].finished) {
      expect(stateOf(update, at), at).toEqual(stateOf(updates[index], at));
      expect(partAt(update.partial, at), at).toBe(partAt(updates[index].partial, at));
    }
  });
  expect(updates.at(-1).partial).toStrictEqual(JSON.parse(result.text));
  return { ...result, updates };
}
