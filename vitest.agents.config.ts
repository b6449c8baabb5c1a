import { defineConfig } from "vitest/config";
import base from "./vitest.config.js";

/** Real coding agents, through the gateway. `test/agents/run` installs them and cuts off the network. */
export default defineConfig({
  test: { ...base.test, include: ["test/agents/*.test.ts"], exclude: [], testTimeout: 180_000 },
});
