import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";

const LIBRARY = "@huggingface/transformers";
const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  build: {
    target: "es2022",
    lib: {
      entry: {
        worker: here("worker.ts"),
        node: here("node.ts"),
        // The package exports only a logits processor. Its engine is the part that compares with a matcher.
        "structured-output": here(
          "node_modules/@huggingface/transformers-structured-output/src/engine/index.ts",
        ),
      },
    },
    rolldownOptions: {
      external: [/^node:/, "webgpu", LIBRARY],
      // A worker has no import map, so its copy names the library's file.
      output: [
        { format: "es", dir: here("dist") },
        {
          format: "es",
          dir: here("dist/browser"),
          paths: { [LIBRARY]: `/web/node_modules/${LIBRARY}/dist/transformers.js` },
        },
      ],
    },
  },
});
