/**
 * Phi's "long rope" has two tables of positions. The graph picks one for a whole pass, by how many tokens the pass and
 * its cache have together, and keys that were cached under one table are wrong under the other.
 */

import type { ModelConfig } from "./library.ts";
import { languageConfig } from "./vocabulary.ts";

/** The most tokens for which the short table is used. */
export function shortRopeLimit(modelConfig: ModelConfig): number {
  const config = languageConfig(modelConfig);
  const rope = [config.rope_scaling, config.rope_parameters].find((each) => each?.long_factor);
  return (
    (rope && (config.original_max_position_embeddings ?? rope.original_max_position_embeddings)) ?? Infinity
  );
}
