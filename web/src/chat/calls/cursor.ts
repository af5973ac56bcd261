/** Reads on through a text that may end at any point. The grammar has shaped it, so nothing needs to be lenient. */

import { ID } from "./format.ts";

const STOPPED = new Error("The text ends here.");

/** Runs `read` as far as the text allows. */
export function whileTextLasts(read: () => void): void {
  try {
    read();
  } catch (error) {
    if (error !== STOPPED) throw error;
  }
}

export class Cursor {
  constructor(
    readonly text: string,
    public at: number,
    readonly final: boolean,
  ) {}

  get rest(): string {
    return this.text.slice(this.at);
  }

  stop(): never {
    throw STOPPED;
  }

  /** The longest of the texts that comes next, and its length there. Stops if a longer one may yet come. */
  peek(options: readonly string[]): { option: string; length: number } | undefined {
    let best: { option: string; length: number } | undefined;
    for (const option of options) {
      const length = this.lengthOf(option);
      if (length === Infinity && !this.final) this.stop();
      if (length < Infinity && length > (best?.length ?? -1)) best = { option, length };
    }
    return best;
  }

  /** Passes the longest of the texts that comes next. */
  take(options: readonly string[]): string {
    const { option, length } = this.peek(options) ?? this.stop();
    this.at += length;
    return option;
  }

  /** Passes the JSON string, array or object that starts here, or as much as there is, and says if that was all. */
  passJson(): boolean {
    const { text } = this;
    let depth = 0;
    let inString = false;
    while (this.at < text.length) {
      const char = text[this.at++];
      if (char === "\\") this.at = Math.min(this.at + 1, text.length);
      else if (char === '"') inString = !inString;
      else if (!inString) depth += Number("{[".includes(char)) - Number("}]".includes(char));
      if (depth === 0 && !inString) return true;
    }
    return false;
  }

  /** -1 if the text differs, and Infinity if it ends too soon to tell. */
  private lengthOf(option: string): number {
    const { text } = this;
    let end = this.at;
    for (const [index, part] of option.split(ID).entries()) {
      if (index > 0) while (/[\w-]/.test(text[end] ?? "")) end++;
      if (!text.startsWith(part, end))
        return part.startsWith(text.slice(end, end + part.length)) ? Infinity : -1;
      end += part.length;
    }
    return end - this.at;
  }
}
