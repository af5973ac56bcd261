/** A fifth of a property test's count, unless ROUND_SCALE gives another share. `make test-all` sets it to 1. */
export const rounds = (fullCount: number) => Math.ceil(fullCount * Number(process.env.ROUND_SCALE || 0.2));
