/** What `webconstrain check` and `eval` ask of the built library: one JSON line in, and one out after any progress. */

import { existsSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";

/**
 * @typedef {typeof import("../../web/src/index.ts")} Core
 * @typedef {typeof import("../../web/src/hosts/transformers/index.ts")} Host
 * @typedef {import("../../web/src/api/types.ts").Confidence} Confidence
 * @typedef {{ name: string, dtype?: any, threads?: number }} Weights
 *
 * @typedef {object} State What the commands share. `open` adds those from `host` on.
 * @property {(name: string) => Promise<any>} importPackage Imports from the current folder.
 * @property {string} runtime The URL of the built library's folder.
 * @property {Host} host
 * @property {Awaited<ReturnType<Host["createEngine"]>>} engine
 * @property {any} pipeline
 * @property {(texts: string[]) => Promise<number[][]>} [embed]
 * @property {any} task The same objects for every row, so that a pool of examples is indexed once.
 */

const TRANSFORMERS = "@huggingface/transformers";
// A driver that is killed cannot end us, and this thread may be deep in a long row.
const END_WITH_DRIVER = `const { workerData: driver } = require("node:worker_threads");
setInterval(() => process.ppid === driver || process.kill(process.pid, "SIGKILL"), 250);`;
const write = process.stdout.write.bind(process.stdout);
const send = (/** @type {object} */ message) => write(`${JSON.stringify(message)}\n`);

/** @type {Record<string, (state: State, argument: any) => Promise<unknown>>} */
const commands = {
  async check({ runtime }, { schema, bundle }) {
    /** @type {Core} */
    const core = await import(`${runtime}/index.js`);
    const verdict = core.check({ schema });
    if (!bundle) return verdict;
    const loaded = await core.loadBundle(pathToFileURL(bundle));
    if (!verdict.ok) return verdict;
    try {
      const { findings, minTokens } = core.compile(loaded, { schema });
      return { ok: true, findings, min_tokens: minTokens };
    } catch (error) {
      if (!(error instanceof core.WebConstrainError)) throw error;
      const { code, path, message } = error;
      return { ok: false, findings: [{ level: "error", code, path, message }, ...verdict.findings] };
    }
  },

  version: async ({ importPackage }) => (await importPackage(TRANSFORMERS)).env.version,

  /** Gives the files that the model is made of. */
  async openEmbedder(state, weights) {
    const { pipeline, files } = await load(state, "feature-extraction", weights);
    state.embed = async (texts) => (await pipeline(texts, { pooling: "mean", normalize: true })).tolist();
    return files;
  },

  async open(state, { weights, task }) {
    const { pipeline, files } = await load(state, "text-generation", weights);
    const { embed, importPackage, runtime } = state;
    /** @type {Host} */
    const host = await import(`${runtime}/transformers.js`);
    // `check` has shown a schema's warnings already.
    const options = { ...(embed && { embed }), modelId: weights.name, onWarning() {} };
    const engine = await host.createEngine(await importPackage(TRANSFORMERS), pipeline, options);
    Object.assign(state, { host, engine, pipeline, task });
    return files;
  },

  async extract({ host, engine, task: { schema, examples, unquoted } }, { input }) {
    const { value, confidence } = await host.extract(engine, { schema }, input, { examples, unquoted });
    return { value, confidence: probabilities(confidence) };
  },

  async choose({ host, engine, task: { labels, examples } }, { input }) {
    const { label, probabilities } = await host.choose(engine, labels, {
      messages: [{ role: "user", content: input }],
      extra_body: { webconstrain: { examples } },
    });
    return { value: label, confidence: { "": probabilities[label] } };
  },

  async call({ host, engine }, request) {
    // A call that was cut would otherwise be left out, and pass for a choice to call nothing.
    const extra_body = { webconstrain: { confidence: true, onCut: "report" } };
    /** @type {import("../../web/src/chat/request.ts").ChatRequest & { stream?: false }} */
    const asked = { ...request, temperature: 0, extra_body };
    const [{ message, webconstrain }] = (await host.chat(engine, asked)).choices;
    const value = (message.tool_calls ?? []).map(({ function: call }) => ({
      name: call.name,
      arguments: JSON.parse(call.arguments),
    }));
    return { value, confidence: probabilities(webconstrain?.confidence) };
  },
};

/** @param {Record<string, Pick<Confidence, "probability">>} [confidence] */
export function probabilities(confidence = {}) {
  return Object.fromEntries(Object.entries(confidence).map(([pointer, each]) => [pointer, each.probability]));
}

/** @param {State} state @param {string} kind @param {Weights} weights */
async function load({ importPackage }, kind, { name, dtype, threads }) {
  const transformers = await importPackage(TRANSFORMERS);
  /** @type {Set<string>} */
  const names = new Set();
  const pipeline = await transformers.pipeline(kind, name, {
    dtype: dtype ?? undefined,
    // The runtime's own default counts the machine's cores, even those that a container may not use.
    session_options: { intraOpNumThreads: threads ?? availableParallelism() },
    progress_callback(/** @type {any} */ { status, file, loaded, total }) {
      if (status === "done") names.add(file);
      if (status === "progress_total") send({ progress: { loaded, total } });
    },
  });
  const { cacheDir, localModelPath } = transformers.env;
  const folders = isAbsolute(name) ? [name] : [cacheDir, localModelPath].map((home) => join(home, name));
  const files = [...names].sort().flatMap((file) => {
    const path = folders.map((folder) => join(folder, file)).find(existsSync);
    return path ? [{ path, size: statSync(path).size, modified: statSync(path).mtimeMs }] : [];
  });
  return { pipeline, files };
}

/** @param {State["importPackage"]} importPackage @param {string} runtime @param {string} [extension] */
export async function serve(importPackage, runtime, extension) {
  // Libraries log, and standard output is the driver's.
  process.stdout.write = process.stderr.write.bind(process.stderr);
  new Worker(END_WITH_DRIVER, { eval: true, execArgv: [], workerData: process.ppid }).unref();
  const known = { ...commands, ...(extension && (await import(extension))) };
  const state = { importPackage, runtime };
  for await (const line of createInterface(process.stdin)) {
    const [command, argument] = JSON.parse(line);
    try {
      send({ value: (await known[command](state, argument)) ?? null });
    } catch (error) {
      const { code, message = String(error) } = Object(error);
      send({ error: { code, message } });
    }
  }
}
