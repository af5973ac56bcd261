import { defineConfig } from "vite";

// Bundling web-llm takes a second or two, which is not worth a warning.
const rolldownOptions = { checks: { bundlerTimings: false } };

export default defineConfig({
  base: "./",
  logLevel: "warn",
  worker: { format: "es", rolldownOptions },
  build: {
    target: "es2022",
    license: { fileName: "assets/THIRD-PARTY.md" },
    rolldownOptions,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 8000, // the worker holds web-llm, and loads only when a model is wanted
  },
});
