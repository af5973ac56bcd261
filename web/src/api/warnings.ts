/** Shows each of an engine's warnings on the console once. */

import type { Finding } from "../types.ts";

const MAX_REMEMBERED = 1000;

export class Warnings {
  readonly #shown = new Set<string>();

  show(findings: readonly Finding[]): void {
    for (const { level, path, message } of findings) {
      const line = `webconstrain: ${message}${path && !message.includes(path) ? ` (at ${path})` : ""}`;
      if (level !== "warning" || this.#shown.has(line)) continue;
      if (this.#shown.size >= MAX_REMEMBERED) this.#shown.clear();
      this.#shown.add(line);
      console.warn("%s", line);
    }
  }
}
