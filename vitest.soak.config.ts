import { defineConfig } from "vitest/config";
import base from "./vitest.config.js";

/** The soak and the fuzz tests at length. `SEED`, `SOAK_CALLS` and `FUZZ_FACTOR` vary them. */
export default defineConfig({
  test: {
    ...base.test,
    include: ["test/soak/**/*.test.ts", "test/fuzz/**/*.test.ts"],
    env: { SOAK: "1" },
    testTimeout: 0,
    disableConsoleIntercept: true,
  },
});
