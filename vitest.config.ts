import { configDefaults, defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    exclude: [...configDefaults.exclude, "test/services/**", "test/agents/**", "test/runtimes/**"],
    setupFiles: ["test/support/setup.ts"],
    testTimeout: 20_000,
    // Socket tests mostly wait, so more workers than cores still pays.
    maxWorkers: 3,
    restoreMocks: true,
    unstubEnvs: true,
    unstubGlobals: true,
  },
});
