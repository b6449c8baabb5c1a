import { defineConfig } from "vitest/config";

/** The packed package on other runtimes and in bundles. `redis-server` must be on PATH. */
export default defineConfig({
  test: {
    include: ["test/runtimes/*.test.ts"],
    globalSetup: "test/runtimes/install.ts",
    testTimeout: 30_000,
    // Next's build is the longest.
    hookTimeout: 300_000,
    // Removing the install takes longer than the default on a slow disk.
    teardownTimeout: 120_000,
  },
});
