import { defineConfig } from "vite";

// tests/browser/test_gpu_classifier.py builds this: the reference mask needs the library's internals.
export default defineConfig({
  build: { target: "es2022", lib: { entry: "classifier-page.ts", fileName: "classifier", formats: ["es"] } },
});
