/** What the Python driver can ask of a fresh worker or Node process. */

import { compileSchema, openEngine, walkTokens } from "./schemas.ts";

const gpu = () => import("./gpu.ts");
const requests = () => import("./requests.ts");
const webLlm = () => import("./web-llm.ts");

/** The rest load on demand, so that they take no part in the cold start and memory figures. */
const commands: Record<string, (argument: never) => unknown> = {
  openEngine,
  compileSchema,
  walkTokens,
  openGpu: async (argument) => (await gpu()).openGpu(argument),
  timeClassification: async (argument) => (await gpu()).timeClassification(argument),
  timeMasking: async (argument) => (await gpu()).timeMasking(argument),
  walkClassified: async (argument) => (await gpu()).walkClassified(argument),
  openChat: async (argument) => (await webLlm()).openChat(argument),
  timeStart: async (argument) => (await webLlm()).timeStart(argument),
  timeChat: async (argument) => (await webLlm()).timeChat(argument),
  openModel: async (argument) => (await requests()).openModel(argument),
  timeEngine: async (argument) => (await requests()).timeEngine(argument),
  timeExtract: async (argument) => (await requests()).timeExtract(argument),
  timeOnePass: async (argument) => (await requests()).timeOnePass(argument),
  timeLibrary: async (argument) => (await requests()).timeLibrary(argument),
  nodeHeapBytes() {
    globalThis.gc?.();
    globalThis.gc?.(); // array buffers are freed a collection later
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return heapUsed + arrayBuffers;
  },
};

export async function runCommand({ command, argument }: { command: string; argument: never }) {
  try {
    return { value: (await commands[command](argument)) ?? null };
  } catch (error) {
    return { error: (error as Error).stack ?? String(error) };
  }
}
