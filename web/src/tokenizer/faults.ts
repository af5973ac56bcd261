/** What can be wrong with a tokenizer's files, and the way out of each. */

import { WebConstrainError } from "../errors.ts";

export const TOKENIZER = "tokenizer.json";
export const CONFIG = "tokenizer_config.json";

export type Fields = Record<string, unknown>;

export function malformed(file: string, fault: string, cause?: unknown): WebConstrainError {
  const message = `${file} ${fault}. Correct the file or fetch it again.`;
  return new WebConstrainError("invalid-tokenizer", message, file, { cause });
}

export function unsupported(fault: string): WebConstrainError {
  const message = `${TOKENIZER} ${fault}, so its tokens have no fixed bytes. Byte-level, byte-fallback and Metaspace tokenizers of text-generation models are supported.`;
  return new WebConstrainError("unsupported-tokenizer", message, TOKENIZER);
}

/** Findings about files that disagree. Each names the command that settles the matter. */
export class Audit {
  readonly warnings: { code: string; message: string }[] = [];
  readonly #model: string;

  constructor(model = "MODEL") {
    // The name comes from an app's config, and the command is pasted into a shell.
    this.#model = /^\w[\w./:-]*$/.test(model) ? model : `'${model.replaceAll("'", "'\\''")}'`;
  }

  warn(code: string, finding: string, options: string[] = []): void {
    this.warnings.push({ code, message: `${finding}. To settle it, ${this.#advice(options)}` });
  }

  refusal(finding: string, options: string[] = []): WebConstrainError {
    return new WebConstrainError("needs-packaging", `${finding}. To repair it, ${this.#advice(options)}`);
  }

  #advice(options: string[]): string {
    return `run \`${["webconstrain package", this.#model, ...options].join(" ")}\` and use that bundle.`;
  }
}
