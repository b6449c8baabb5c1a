import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { openForTest, temporaryFolder } from "../../test/support/spend-entries.js";
import { openStore } from "./index.js";
import { MemoryStore } from "./memory.js";

describe("openStore", () => {
  it("uses memory without a budget, and .stormjib with one", () => {
    const folder = temporaryFolder();
    vi.spyOn(process, "cwd").mockReturnValue(folder);
    vi.stubEnv("KUBERNETES_SERVICE_HOST", undefined);
    expect(openStore(undefined, false)).toBeInstanceOf(MemoryStore);
    expect(existsSync(join(folder, ".stormjib"))).toBe(false);
    openForTest(undefined);
    expect(existsSync(join(folder, ".stormjib", "data.mdb"))).toBe(true);
  });

  it.each(["VERCEL", "AWS_LAMBDA_FUNCTION_NAME", "K_SERVICE", "KUBERNETES_SERVICE_HOST"])(
    "wants an explicit store for a budget where %s is set",
    (variable) => {
      vi.stubEnv(variable, "1");
      expect(() => openStore(undefined, true)).toThrow(new RegExp(`store must be set for a budget .*${variable}`));
      expect(openStore(undefined, false)).toBeInstanceOf(MemoryStore);
      expect(openStore("memory", true)).toBeInstanceOf(MemoryStore);
    },
  );

  it.each([
    "postgres://:hunter2@127.0.0.1",
    "redis:/:hunter2@127.0.0.1",
    "redis://:hunter2@127.0.0.1/first",
    "redis://:hunter2@127.0.0.1?prefx=a",
    "redis://:hunter2%@127.0.0.1",
    "redis://:hunter2#@127.0.0.1",
    "127.0.0.1:6379",
  ])("refuses the address %s without quoting it", (address) => {
    expect(() => openStore(address, true)).toThrow(/^(?!.*hunter2).*store is an address that cannot be used/);
  });
});
