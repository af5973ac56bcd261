/** The options that `attach` and `createEngine` share. */

import { invalidOption } from "../chat/errors.ts";
import { type Embed, Embedder } from "../chat/examples/embedder.ts";
import { DEFAULTS, type Settings, withOptions } from "../chat/options.ts";
import type { PromptProgress, RequestOptions } from "../chat/request.ts";

const MAX_REMEMBERED = 1000;

export interface Warning {
  code: string;
  message: string;
  /** A JSON pointer into the constraint or the request. Empty for a warning about the model. */
  path: string;
}

export interface SharedEngineOptions extends RequestOptions {
  /** Told of each warning once. By default, warnings go to the console. */
  onWarning?: (warning: Warning) => void;
  /** For the requests that have none of their own, such as those of the AI SDK and `createFetch`. */
  onPromptProgress?: (progress: PromptProgress) => void;
  /** Gives a vector for each text. With it, examples and labels are compared with a message by their meaning. */
  embed?: Embed;
}

export interface EngineSettings {
  defaults: Settings;
  embedder?: Embedder;
  onPromptProgress?: (progress: PromptProgress) => void;
  warn(warning: Warning): void;
}

/** `hostOptions` names the options that the host has taken out already. */
export function engineSettings(options: SharedEngineOptions, hostOptions: readonly string[]): EngineSettings {
  const { onWarning = toConsole, onPromptProgress, embed, ...defaults } = options;
  if (typeof onWarning !== "function") throw invalidOption("onWarning must be a function.");
  if (onPromptProgress !== undefined && typeof onPromptProgress !== "function")
    throw invalidOption("onPromptProgress must be a function.");
  if (embed !== undefined && typeof embed !== "function")
    throw invalidOption("embed must be a function that takes a list of texts, and gives a vector for each.");
  const told = new Set<string>();
  return {
    defaults: withOptions(DEFAULTS, defaults, ["onWarning", "onPromptProgress", "embed", ...hostOptions]),
    embedder: embed && new Embedder(embed),
    onPromptProgress,
    warn({ code, message, path }) {
      if (told.has(path + message)) return;
      if (told.size >= MAX_REMEMBERED) told.clear();
      told.add(path + message);
      onWarning({ code, message, path });
    },
  };
}

function toConsole({ message, path }: Warning): void {
  console.warn("%s", `webconstrain: ${message}${path && !message.includes(path) ? ` (at ${path})` : ""}`);
}
