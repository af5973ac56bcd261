import { defineConfig } from "vite";

export default defineConfig({
  build: {
    target: "es2022",
    license: { fileName: "THIRD-PARTY.md" },
    lib: {
      entry: {
        index: "src/index.ts",
        tokenizer: "src/tokenizer/index.ts",
        chat: "src/chat/index.ts",
        gpu: "src/gpu/index.ts",
        "web-llm": "src/hosts/web-llm/index.ts",
        xgrammar: "src/hosts/xgrammar.ts",
        transformers: "src/hosts/transformers/index.ts",
        "ai-sdk": "src/ai-sdk/index.ts",
      },
      formats: ["es"],
    },
    rolldownOptions: {
      output: {
        // Vite leaves the whitespace in a library, but pages also load these files with no bundler.
        minify: true,
        // One shared chunk, so that a page with no bundler loads the core in two requests. It leaves out
        // the files that only the other entries use.
        codeSplitting: {
          groups: [
            {
              name: "core",
              test: /src[\\/](bundle|grammar(?![\\/]quotes[\\/]places)|matcher(?![\\/](wide-lexemes|decoding|require-grammar))|errors)/,
            },
          ],
        },
      },
    },
  },
});
