/** Answers the quality benchmark's requests on one core: `runner.ts MODEL CONTENDER`, one JSON line in, one out. */

import { basename, dirname } from "node:path";
import { createInterface } from "node:readline";
import * as transformers from "@huggingface/transformers";

// Libraries log, and standard output is the driver's.
console.log = console.info = console.error;

const [modelFolder, contender] = process.argv.slice(2);
transformers.env.localModelPath = dirname(modelFolder);
transformers.env.allowRemoteModels = false;
const pipeline = await transformers.pipeline("text-generation", basename(modelFolder), {
  dtype: "q8",
  session_options: { intraOpNumThreads: 1 },
});
const { start } = await import(`./${contender}`);
const answer = await start(pipeline);

for await (const line of createInterface(process.stdin)) {
  process.stdout.write(`${JSON.stringify(await answer(JSON.parse(line)))}\n`);
}
