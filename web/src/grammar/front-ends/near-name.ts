/** Finds the name that a misspelt one was meant to be. */

const bare = (name: string) => name.toLowerCase().replace(/[^a-z\d]/g, "");

/**
 * The known name that differs from `given` only in case and punctuation, or by a slip: a letter added, lost, changed
 * or swapped. Names of under four letters allow no slip, and those of ten or more allow two.
 */
export function nearName(given: string, known: readonly string[]): string | undefined {
  const written = bare(given);
  for (const slips of [0, 1, 2]) {
    const found = known.find((name) => {
      const meant = bare(name);
      return meant.length >= [0, 4, 10][slips] && isWithin(written, meant, slips);
    });
    if (found) return found;
  }
}

function isWithin(a: string, b: string, slips: number): boolean {
  if (a === b || slips === 0 || Math.abs(a.length - b.length) > slips) return a === b;
  let same = 0;
  while (a[same] === b[same]) same++;
  const after = (inA: number, inB: number) => isWithin(a.slice(same + inA), b.slice(same + inB), slips - 1);
  const isSwap = a[same] === b[same + 1] && a[same + 1] === b[same];
  return after(1, 0) || after(0, 1) || after(1, 1) || (isSwap && after(2, 2));
}
