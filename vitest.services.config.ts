import { defineConfig } from "vitest/config";
import base from "./vitest.config.js";

/** Tests against real programs, which must be on PATH. */
export default defineConfig({
  test: {
    ...base.test,
    include: ["test/services/**/*.test.ts"],
    exclude: [],
    // A browser or a model beside them would starve the tests that count requests against the clock.
    fileParallelism: false,
    // Longer than a service may take to start, so that its own error is the one shown.
    hookTimeout: 90_000,
  },
});
