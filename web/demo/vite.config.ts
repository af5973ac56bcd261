import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  worker: { format: "es" },
  build: {
    target: "es2022",
    license: { fileName: "assets/THIRD-PARTY.md" },
    rolldownOptions: { checks: { pluginTimings: false } },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 8000, // the worker holds web-llm, and loads only when a model is wanted
  },
});
