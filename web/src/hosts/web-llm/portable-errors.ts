/** For an app's own calls on a worker's proxy, to which web-llm sends only `error.toString()`: keeps the code and path. */

import { WebConstrainError } from "../../errors.ts";

const PORTABLE = /^WebConstrainError: (.*) (\{"code":".*","path":".*"\})$/s;

export function portable(error: unknown): unknown {
  if (error instanceof WebConstrainError) {
    const text = `${error.name}: ${error.message} ${JSON.stringify({ code: error.code, path: error.path })}`;
    Object.defineProperty(error, "toString", { value: () => text, configurable: true });
  }
  return error;
}

/** The `WebConstrainError` behind a string that a worker's engine rejected with. Anything else is returned as it is. */
export function restoreError(error: unknown): unknown {
  const parts = typeof error === "string" ? PORTABLE.exec(error) : null;
  if (!parts) return error;
  const { code, path } = JSON.parse(parts[2]);
  return new WebConstrainError(code, parts[1], path);
}
