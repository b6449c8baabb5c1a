import { defineConfig } from "vitest/config";
import base from "./vitest.config.js";

/** Tests against real programs, which must be on PATH. */
export default defineConfig({
  test: {
    ...base.test,
    include: ["test/services/**/*.test.ts"],
    exclude: [],
    // Longer than a service may take to start, so that its own error is the one shown.
    hookTimeout: 90_000,
  },
});
