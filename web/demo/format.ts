/** Numbers, errors, bytes and texts as people read them. */

export function count(amount: number, noun = ""): string {
  return `${amount.toLocaleString("en")}${noun && ` ${noun}${amount === 1 ? "" : "s"}`}`;
}

export function duration(ms: number): string {
  if (ms < 0.1) return "under 0.1 ms"; // the clock's resolution in a page
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function percent(share: number): string {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
}

const SYMBOLS: Record<string, string> = { " ": "␣", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Spells out spaces and the characters that cannot be seen. */
export function visible(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Cf}\p{Z}]/gu,
    (char) => SYMBOLS[char] ?? `\\u{${char.codePointAt(0)?.toString(16)}}`,
  );
}

export function placeOf(text: string, offset: number): string {
  const lines = text.slice(0, offset).split("\n");
  return `line ${lines.length}, column ${[...lines[lines.length - 1]].length + 1}`;
}

export function shortened(text: string, maxLength = 60): string {
  return text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
}

/** Without the white space and the Markdown fence that copying brings along. */
export function unfenced(text: string): string {
  return (/^```\w*\n(.*)```$/s.exec(text.trim())?.[1] ?? text).trim();
}

/** The one replacement that turns `before` into `after`. */
export function spliceBetween(before: string, after: string): { from: number; to: number; insert: string } {
  const shorter = Math.min(before.length, after.length);
  let from = 0;
  while (from < shorter && before[from] === after[from]) from++;
  let tail = 0;
  while (tail < shorter - from && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from, to: before.length - tail, insert: after.slice(from, after.length - tail) };
}
