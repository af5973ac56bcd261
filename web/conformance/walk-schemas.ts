/** For tests in Python: reads `[schemas, walksEach]`, and prints for each schema the texts of seeded walks. */

import { json } from "node:stream/consumers";
import { compile } from "../src/index.ts";
import { byteBundle, realBundle } from "../test/support/bundles.ts";
import { randomWalk, seededRandom } from "../test/support/walks.ts";

const [schemas, walksEach] = (await json(process.stdin)) as [object[], number];
// Bytes reach odd characters, and whole words reach long values.
const bundles = [byteBundle(), await realBundle("smollm2")];

const texts = schemas.map((schema, seed) =>
  bundles.flatMap((bundle) => {
    const grammar = compile(bundle, { schema }, { whitespace: "compact", escapes: "needed" });
    const random = seededRandom(seed);
    return Array.from({ length: walksEach }, () => {
      const maxTokens = grammar.minTokens + Math.floor(80 * random());
      return randomWalk(grammar, random, { maxTokens }).text;
    });
  }),
);
console.log(JSON.stringify(texts));
