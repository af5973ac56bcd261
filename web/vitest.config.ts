import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Files share loaded bundles and compiled code, which saves a quarter of the time.
    isolate: false,
    restoreMocks: true,
    testTimeout: 120_000,
    tags: [{ name: "slow", description: "Left out of make test, and run by make test-all" }],
  },
});
