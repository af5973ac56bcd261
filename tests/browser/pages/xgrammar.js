import "@mlc-ai/web-xgrammar";
import { compile, loadBundle } from "webconstrain";
import { createTokenizerInfo } from "webconstrain/xgrammar";
import { allows, seededRandom } from "./gpu-support.js";

const { xgrammar } = globalThis;

/** Walks one grammar in both engines. Gives the ids on which their masks ever differ. */
export async function walkBoth({ name, ebnf, regex }) {
  const bundle = await loadBundle(`/cache/bundles/${name}/`);
  const info = await createTokenizerInfo(xgrammar, bundle);
  const compiler = await xgrammar.GrammarCompiler.createGrammarCompiler(info);
  const theirs = await xgrammar.GrammarMatcher.createGrammarMatcher(await compiler.compileGrammar(ebnf));
  const ours = compile(bundle, { regex }).matcher({ midText: true });
  const random = seededRandom(1);
  const differing = new Set();
  const ids = [];
  while (!ours.done) {
    const [theirMask, ourMask] = [await theirs.getNextTokenBitmask(), ours.mask()];
    const allowed = [];
    for (let id = 0; id < bundle.vocabSize; id++) {
      if (allows(theirMask, id) !== allows(ourMask, id)) differing.add(id);
      else if (allows(ourMask, id)) allowed.push(id);
    }
    ids.push(allowed[Math.floor(random() * allowed.length)]);
    if (!ours.accept(ids.at(-1)) || !theirs.acceptToken(ids.at(-1))) throw new Error(`refused ${ids}`);
  }
  return {
    isReal: info instanceof xgrammar.TokenizerInfo,
    vocabSize: info.getVocabSize(),
    differing: [...differing].slice(0, 20),
    lastId: ids.at(-1),
    terminated: theirs.isTerminated(),
  };
}

export async function withoutLibrary() {
  const bundle = await loadBundle("/cache/bundles/smollm2/");
  const namespace = await import("@mlc-ai/web-xgrammar");
  return createTokenizerInfo(namespace, bundle).catch(({ name, message }) => `${name}: ${message}`);
}
