/**
 * A host whose model is a function of the text alone. It ranks the next byte, and a token's score follows from its
 * bytes, so a greedy answer is the same however it is split into tokens and passes. A stale cache changes the text.
 */

import { engineSettings } from "../../src/api/engine-options.ts";
import { JobServer } from "../../src/api/job-server.ts";
import { Runner } from "../../src/api/runner.ts";
import type { Host } from "../../src/decode/host.ts";
import { Pacer } from "../../src/decode/pacer.ts";
import { encodePieces } from "../../src/decode/prompt-tokens.ts";
import { engineOver } from "../../src/hosts/transformers/engine.ts";
import { createQueue } from "../../src/hosts/transformers/queue.ts";
import { CpuSampler, seededRandom } from "../../src/hosts/transformers/sampler.ts";
import { samplingOf } from "../../src/hosts/transformers/sampling-options.ts";
import { longestTokenAt, utf8 } from "../../src/matcher/decoding.ts";
import { withTemplate } from "../chat/support.ts";
import { TOY_TOKENS } from "../support/bundles.ts";

const TURNS = "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}<|end|>{% endfor %}";
const CONTROLS = ["<|end|>", "<|system|>", "<|user|>", "<|assistant|>", "<think>", "</think>"];
const HEADER = "<|assistant|>";

export const scriptedBundle = (thinks = false, tokens = TOY_TOKENS) => {
  const skip = thinks ? "{% if enable_thinking is false %}<think></think>{% endif %}" : "";
  const template = `${TURNS}{% if add_generation_prompt %}${HEADER}${skip}{% endif %}`;
  return withTemplate(template, { tokens, controls: CONTROLS });
};
const plainBundle = scriptedBundle();

export interface Script {
  /** The replies that the model would like to write, the likeliest first. Off them, the model writes noise. */
  writes?: string | string[] | ((prompt: string) => string | string[]);
  /** What the model has still to write of a script, if a reply need not follow it to the letter. Ranks are then strict. */
  restOf?(script: string, reply: string): string | undefined;
  bundle?: typeof plainBundle;
  contextWindow?: number;
  passTokens?: number;
  defaultMaxTokens?: number;
  /** As a recurrent model's, the cache cannot be cut, and a pass after the prompt takes one token. */
  recurrent?: boolean;
  /** Called with the number of each pass, before it runs. */
  onPass?(count: number): void;
}

function hashOf(text: string, seed = 0): number {
  let hash = seed;
  for (let at = 0; at < text.length; at++)
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193) ^ (hash >>> 15);
  return hash >>> 0;
}

export function scriptedHost(script: Script = {}) {
  const { bundle = plainBundle, writes = [], recurrent = false } = script;
  const { restOf = (each, reply) => (each.startsWith(reply) ? each.slice(reply.length) : undefined) } =
    script;
  const spellings = Array.from({ length: bundle.vocabSize }, (_, id) => {
    return bundle.controlTokens.get(id) ?? String.fromCharCode(...bundle.tokenBytes(id));
  });
  const spell = (ids) => ids.map((id) => spellings[id]).join("");
  const seen = { passes: [] as number[][], encodedLength: 0, replyStarts: [] as boolean[] };

  function encode(text: string): number[] {
    seen.encodedLength += text.length;
    const bytes = utf8(text);
    const ids: number[] = [];
    for (let at = 0; at < bytes.length; at += spellings[ids.at(-1)].length) {
      const control = CONTROLS.find((name) => bytes.startsWith(name, at));
      ids.push(control ? spellings.indexOf(control) : longestTokenAt(bundle, bytes.slice(at, at + 16)));
    }
    return ids;
  }

  function logitsAfter(text: string): Float32Array {
    const start = text.lastIndexOf(HEADER) + HEADER.length;
    const reply = text.slice(start);
    const wanted = [typeof writes === "function" ? writes(text.slice(0, start)) : writes].flat();
    const rests = wanted.map((each) => utf8(`${each}<|end|>`)).flatMap((each) => restOf(each, reply) ?? []);
    const noise = hashOf(text);
    return Float32Array.from(spellings, (spelling, id) => {
      const rank = spelling ? rests.findIndex((rest) => rest.startsWith(spelling)) : -1;
      if (rank >= 0) return 30 + spelling.length * 4 - rank * (script.restOf ? 16 : 3);
      // Off the script a single byte always beats the longer tokens, and text is mostly printable.
      const isByte = id < 256 || bundle.stopTokenIds.includes(id);
      const isPrintable = /^[ -~]+$/.test(spelling);
      return (hashOf(spelling, noise) % 4096) / 1024 - (isByte ? 0 : 16) - (isPrintable ? 0 : 8);
    });
  }

  const held: number[] = [];
  const host: Host = {
    modelId: "scripted",
    bundle,
    tokenizer: {
      modelId: "scripted",
      logitCount: bundle.vocabSize,
      knownCount: bundle.vocabSize,
      encode,
      decode: (ids) => Buffer.from(spell(ids), "latin1").toString(),
      idToToken: (id) => spellings[id],
    },
    prompting: {},
    contextWindow: script.contextWindow ?? 4096,
    defaultMaxTokens: script.defaultMaxTokens ?? 1024,
    abilities: { jumps: !recurrent, rewinds: !recurrent, drafts: !recurrent, topK: true, media: false },
    cache: {
      held,
      pacer: new Pacer(1),
      passTokens: script.passTokens ?? 256,
      keep(count) {
        held.length = recurrent && count < held.length ? 0 : count;
      },
      beginReply: (carriesOn) => seen.replyStarts.push(carriesOn),
      async forward(inputs, rowCount, signal, beforePass) {
        beforePass?.();
        script.onPass?.(seen.passes.length);
        await new Promise(setImmediate);
        signal.throwIfAborted();
        if (held.length + inputs.length > host.contextWindow) throw new Error("The window was overrun.");
        seen.passes.push([...inputs] as number[]);
        for (const input of inputs) held.push(input as number);
        return Array.from({ length: rowCount }, (_, row) => {
          const text = spell(held.slice(0, held.length - rowCount + 1 + row));
          return { read: async () => logitsAfter(text) };
        });
      },
    },
    acquire: createQueue(),
    encode,
    encodePrompt: async (prompt) => encodePieces(bundle, encode, prompt.pieces),
    sampling(settings) {
      const options = samplingOf(settings, {}, bundle.vocabSize);
      const random = seededRandom(options.seed);
      return () => new CpuSampler(bundle, options, random);
    },
  };
  return { host, seen, spell, idOf: (text: string) => encode(text)[0] };
}

export function scriptedEngine(script: Script = {}, options = {}) {
  const { host, ...rest } = scriptedHost(script);
  const runner = new Runner(host, engineSettings({ onWarning() {}, ...options }, []), "given");
  const server = new JobServer((task, context) => runner.perform(task, context));
  return { engine: engineOver(server.serve), ...rest };
}

export const asking = (content) => [{ role: "user" as const, content }];
export const withOptions = (webconstrain) => ({ extra_body: { webconstrain } });

export async function collect(items) {
  const all = [];
  for await (const item of await items) all.push(item);
  return all;
}
