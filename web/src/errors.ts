/** The one error type of the library. `code` is stable; `path` says where in the input the fault lies. */
export class WebConstrainError extends Error {
  override readonly name = "WebConstrainError";
  readonly code: string;
  /** A JSON pointer into a schema or tag, `line:column` in a grammar, or a bundle file's URL. */
  readonly path: string;

  constructor(code: string, message: string, path = "", options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.path = path;
  }
}
