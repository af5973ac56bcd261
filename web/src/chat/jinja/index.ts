/**
 * Renders a Jinja chat template as Python's transformers does. The interpreter of @huggingface/jinja has no bounds,
 * and prints, adds and compares as JavaScript does, so only its parser is used.
 */

import { WebConstrainError } from "../../errors.ts";
import { Clock, evaluate } from "./evaluate.ts";
import { globalsAt } from "./globals.ts";
import { toValue } from "./json.ts";
import { parseTemplate, type Statement } from "./parse.ts";
import { type Dict, LimitError } from "./values.ts";

const MAX_SOURCE_LENGTH = 200_000;
const MAX_QUOTED_LENGTH = 500;

export class Template {
  readonly #statements: Statement[];

  constructor(readonly source: string) {
    this.#statements = quotingErrors("cannot be read", () => {
      if (source.length > MAX_SOURCE_LENGTH)
        throw new LimitError(`it has over ${MAX_SOURCE_LENGTH} characters`);
      return parseTemplate(source);
    });
  }

  /** Throws "template-error" if the template raises, and "template-limit" if it passes a bound. */
  render(variables: Record<string, unknown>, clock = new Clock()): string {
    return quotingErrors("failed on this request", () =>
      evaluate(this.#statements, new Map([...globalsAt(clock.date), ...(toValue(variables) as Dict)]), clock),
    );
  }
}

export function renderTemplate(source: string, variables: Record<string, unknown>): string {
  return new Template(source).render(variables);
}

function quotingErrors<Result>(failure: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    const { name, message } = cause as Error;
    // Firefox reports a full stack as an InternalError.
    const isLimit = cause instanceof LimitError || name === "RangeError" || name === "InternalError";
    const text = `The model's chat template ${isLimit ? "was stopped" : failure}: ${message.slice(0, MAX_QUOTED_LENGTH)}`;
    throw new WebConstrainError(isLimit ? "template-limit" : "template-error", text, "/messages", { cause });
  }
}
