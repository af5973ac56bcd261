import { existsSync } from "node:fs";
import { defineConfig } from "vite";

const entries = {
  index: "src/index.ts",
  gpu: "src/gpu/index.ts",
  "web-llm": "src/adapters/web-llm/index.ts",
  xgrammar: "src/adapters/xgrammar.ts",
  transformers: "src/adapters/transformers.ts",
};

export default defineConfig({
  build: {
    target: "es2022",
    license: { fileName: "THIRD-PARTY.md" },
    lib: {
      entry: Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path))),
      formats: ["es"],
    },
    rolldownOptions: { output: { minify: true } },
  },
});
