/** The stated limits. Past any of them, compiling or stepping throws rather than hangs. */

import { WebConstrainError } from "../errors.ts";

export const LIMITS = {
  /** Characters in a schema, regex, grammar or tag given as text. */
  sourceLength: 4_000_000,
  /** Levels of subschemas, groups or formats. */
  depth: 500,
  /** Steps spent on the logic of one schema. */
  schemaWork: 1_500_000,
  /** Cases that one value splits into under `anyOf`, `oneOf`, `not`, `if` and dependencies. */
  alternatives: 10_000,
  /** Formats in a structural tag. */
  formats: 20_000,
  /** Literals, classes, references and groups in a grammar, and the steps spent on its recursion. */
  grammarSize: 100_000,
  grammarWork: 2_000_000,
  /** Characters in one pattern. */
  patternLength: 200_000,
  /** Steps spent on one question about a pattern. */
  patternWork: 1_000_000,
  /** Steps spent on patterns and on ambiguous parses, for one compile, mask or token. */
  callWork: 5_000_000,
  /** Pattern states that one grammar may reach. */
  patternStates: 600_000,
  /** Parser states that compiling, or one token, may make. */
  stepTerms: 600_000,
  /** Parser states that one output may make, besides `termsPerByte` for each of its bytes. */
  outputTerms: 1_500_000,
  termsPerByte: 8,
  /** Bytes in the shortest valid output. */
  shortestOutput: 4_000_000,
  /** `minItems` under `uniqueItems`, and `minProperties` met by extra keys. */
  distinctValues: 200,
  /** Keys that one object declares. The work for each grows with their number. */
  declaredKeys: 10_000,
  /** Whitespace characters in a row, in the flexible layout and under Lark's `%ignore`. */
  whitespaceRun: 40,
  /** Characters that `%ignore` admits between two terminals, comments included. */
  ignoredRun: 1_000,
} as const;

export function limitError(what: string, path = ""): WebConstrainError {
  return new WebConstrainError(
    "limit",
    `${what}. Simplify the constraint, or split it into smaller ones.`,
    path,
  );
}

/** Counts the pattern states of a pool that several grammars share. */
export class StateCounter {
  count = 0;
  private ceiling: number = LIMITS.patternStates;

  add(): number {
    if (this.count < this.ceiling) return this.count++;
    // The other grammars of the pool get room to finish their outputs; their next ones start a new pool.
    this.ceiling += LIMITS.patternStates / 20;
    throw limitError("The patterns have too many states");
  }
}

/**
 * The steps that the call in progress may still spend. A lexeme pool owns one: its automata work for whichever of
 * its grammars is being called.
 */
export class WorkBudget {
  /** Work outside any call, such as a GPU's tables, has limits of its own. */
  private left = Infinity;

  spend(steps: number): void {
    this.left -= steps;
    if (this.left < 0) throw limitError("The constraint is too large, or matches one text in too many ways");
  }

  /** For a call that reads a long text, and may spend as much on each stretch of it as others do on a token. */
  renew(): void {
    this.left = LIMITS.callWork;
  }

  /** Runs one call, and turns the runtime's own limits (stack depth, string length) into ours. */
  run<T>(call: () => T): T {
    const outer = this.left;
    this.renew();
    try {
      return call();
    } catch (error) {
      // Firefox reports a full stack as an InternalError.
      if (error instanceof RangeError || (error as Error)?.name === "InternalError") {
        throw limitError("The constraint nests too deeply or is too large");
      }
      throw error;
    } finally {
      this.left = outer;
    }
  }
}
