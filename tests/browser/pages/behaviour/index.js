// What every engine does, whatever its host. Each case holds on random weights with SmolLM2's vocabulary.
// A case gets chai's `expect`, the entry's helpers, the engine or its proxy, and `base`, a small request.

import answers from "./answers.js";
import requests from "./requests.js";
import tools from "./tools.js";

export const CASES = { ...answers, ...requests, ...tools };
