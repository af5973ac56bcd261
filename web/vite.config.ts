import { existsSync } from "node:fs";
import { defineConfig } from "vitest/config";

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
    lib: {
      entry: Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path))),
      formats: ["es"],
    },
    rolldownOptions: { output: { minify: true } },
  },
  test: { include: ["test/**/*.test.ts"], testTimeout: 120_000 },
});
