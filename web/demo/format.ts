/** Numbers, errors and bytes as people read them. */

export function count(amount: number, noun = ""): string {
  return `${amount.toLocaleString("en")}${noun && ` ${noun}${amount === 1 ? "" : "s"}`}`;
}

export function duration(ms: number): string {
  if (ms < 0.1) return "under 0.1 ms"; // the clock's resolution in a page
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`;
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
