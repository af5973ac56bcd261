/** `@mlc-ai/web-xgrammar`, with the calls and arguments that web-llm 0.2.86 uses. */

import type * as Library from "@mlc-ai/web-xgrammar";
import { type Engine, fetchVocabulary } from "./engine.ts";

export const webXgrammar: Engine = async (setup) => {
  const { tokens, type, stopTokenIds } = await fetchVocabulary(setup);
  return async () => {
    await import(/* @vite-ignore */ setup.moduleUrl);
    const { GrammarCompiler, GrammarMatcher, TokenizerInfo }: typeof Library = Reflect.get(
      globalThis,
      "xgrammar",
    );
    const info = await TokenizerInfo.createTokenizerInfo(tokens, type, false, tokens.length, stopTokenIds);
    const compiler = await GrammarCompiler.createGrammarCompiler(info);
    return async (schema) => {
      const grammar = await compiler.compileJSONSchema(schema);
      return {
        async start() {
          const matcher = await GrammarMatcher.createGrammarMatcher(grammar);
          return {
            mask: () => matcher.getNextTokenBitmask(),
            accept: (id) => matcher.acceptToken(id),
            dispose: () => matcher.dispose(),
          };
        },
        dispose: () => grammar.dispose(),
      };
    };
  };
};
