import { defineConfig } from "vite";

const rolldownOptions = {
  // Bundling web-llm takes a second or two, which is not worth a warning.
  checks: { bundlerTimings: false },
  // One file for the page and one for each worker, so that what has loaded works on without the server.
  output: { codeSplitting: false },
};

export default defineConfig({
  base: "./",
  logLevel: "warn",
  worker: { format: "es", rolldownOptions },
  build: {
    target: "es2022",
    license: { fileName: "assets/THIRD-PARTY.md" },
    rolldownOptions,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 8000, // a worker holds its host, and loads only when a model is wanted
  },
});
