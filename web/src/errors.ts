/** Every code that any entry throws. */
export type ErrorCode =
  | "budget-cut"
  | "budget-too-small"
  | "bundle-changed"
  | "bundle-damaged"
  | "bundle-fetch"
  | "bundle-format"
  | "bundle-mismatch"
  | "dangling-ref"
  | "forbidden-token"
  | "inexact-number"
  | "insecure-context"
  | "invalid-argument"
  | "invalid-grammar"
  | "invalid-json"
  | "invalid-option"
  | "invalid-regex"
  | "invalid-request"
  | "invalid-schema"
  | "invalid-tag"
  | "invalid-tokenizer"
  | "limit"
  | "model-unloaded"
  | "needs-packaging"
  | "no-bundle"
  | "no-chat-template"
  | "no-quote"
  | "not-a-bundle"
  | "not-attached"
  | "proxy-engine"
  | "refinement-failed"
  | "template-error"
  | "template-limit"
  | "token-rejected"
  | "unfinished"
  | "unknown-token"
  | "unknown-tool-format"
  | "unsatisfiable"
  | "unsupported"
  | "unsupported-engine"
  | "unsupported-tokenizer"
  | "worker-failed";

/** The one error type of the library. `code` is stable; `path` says where in the input the fault lies. */
export class WebConstrainError extends Error {
  override readonly name = "WebConstrainError";
  readonly code: ErrorCode;
  /** A JSON pointer into a schema or tag, `line:column` in a grammar, or a bundle file's URL. */
  readonly path: string;

  constructor(code: ErrorCode, message: string, path = "", options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.path = path;
  }
}
