import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { open } from "lmdb";
import { afterEach, describe, expect, it, vi } from "vitest";
import { charge, DAY, everyone, hold, openForTest, temporaryFolder } from "../../../test/support/spend-entries.js";
import { sharedStoreContract } from "../../../test/support/store-contract.js";
import { FORMAT } from "../backend.js";
import { openStore } from "../index.js";
import { HEARTBEAT_MS, LEASE_MS } from "../shared.js";
import { hasExpired, leaseFor } from "./lease.js";

async function setFormat(path: string, format: number): Promise<void> {
  const root = open({ path, encoding: "json" });
  root.openDB({ name: "meta" }).putSync("format", format);
  await root.close();
}

describe("the lmdb store", () => {
  afterEach(() => void vi.useRealTimers());

  sharedStoreContract(() => {
    const folder = temporaryFolder();
    return () => openForTest(folder);
  });

  it("keeps itself out of git, and nothing else", () => {
    const parent = temporaryFolder();
    openForTest(join(parent, "new", "spend.v1"));
    openForTest(parent);
    expect(readFileSync(join(parent, "new", "spend.v1", ".gitignore"), "utf8")).toBe("*\n");
    expect(readFileSync(join(parent, ".gitignore"), "utf8")).toBe("/data.mdb\n/lock.mdb\n/gateway.mdb*\n");
  });

  it("says at once that a folder cannot be written", () => {
    const file = join(temporaryFolder(), "file");
    writeFileSync(file, "");
    expect(() => openStore(join(file, "spend"), true)).toThrow(/store is the folder ".*spend", which cannot be used/);
  });

  it("refuses a newer format, and keeps its charges while another release has the folder", async () => {
    const folder = temporaryFolder();
    const store = openForTest(folder);
    await setFormat(folder, FORMAT + 1);
    expect(() => openStore(folder, true)).toThrow(`it has format ${FORMAT + 1}`);

    store.settle(charge({ nanos: 3 }));
    await expect(store.reserve(hold({ nanos: 1 }), [])).rejects.toThrow("Upgrade Stormjib");
    await setFormat(folder, FORMAT);
    expect(await everyone(store)).toEqual({ spent: 3, reserved: 0 });
  });

  it("leaves a hold alone while its owner's heart beats, and no longer", async () => {
    vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
    const folder = temporaryFolder();
    const [owner, other] = [openForTest(folder), openForTest(folder)];
    await owner.reserve(hold({ nanos: 9 }), []);
    for (let elapsed = 0; elapsed < 4 * LEASE_MS; elapsed += HEARTBEAT_MS) {
      vi.advanceTimersByTime(HEARTBEAT_MS);
      expect(await everyone(other)).toEqual({ spent: 0, reserved: 9 });
    }
    vi.setSystemTime(Date.now() + LEASE_MS);
    expect(await everyone(other)).toEqual({ spent: 9, reserved: 0 });
  });

  it("does not judge another container's process by its id", () => {
    const ofNoProcess = { ...leaseFor(LEASE_MS), pid: 2 ** 30 };
    expect(hasExpired(ofNoProcess)).toBe(true);
    expect(hasExpired({ ...ofNoProcess, pidSpace: "elsewhere" })).toBe(false);
  });

  it.each([100, 9000, -4096])("names a data file that is cut at byte %i", (end) => {
    const folder = temporaryFolder();
    const fixture = new URL("../../../test/fixtures/store-format-1.mdb.gz", import.meta.url);
    writeFileSync(join(folder, "data.mdb"), gunzipSync(readFileSync(fixture)).subarray(0, end));
    expect(() => openStore(folder, true)).toThrow(`${folder}/data.mdb is cut short`);
  });

  it("opens whole a store of format 1, left by a process that died with a hold", async () => {
    const folder = temporaryFolder();
    const fixture = new URL("../../../test/fixtures/store-format-1.mdb.gz", import.meta.url);
    writeFileSync(join(folder, "data.mdb"), gunzipSync(readFileSync(fixture)));
    const store = openForTest(folder);

    expect(await everyone(store)).toEqual({ spent: 4321, reserved: 0 });
    expect(await store.tenants(DAY, "month")).toEqual([
      { tenant: "嵐 & co", spent: 300, reserved: 0 },
      { tenant: "acme", spent: 4020, reserved: 0 },
    ]);
    expect(await store.totals("2026-12-31", DAY)).toMatchObject([
      { day: "2026-12-31", tenant: "acme", calls: 1, spent: 1, inputTokens: 5, outputTokens: 7 },
      { day: DAY, tenant: "嵐 & co", calls: 1, unpriced: 1, spent: 300, hedged: 300 },
      { day: DAY, tenant: "acme", calls: 0, spent: 4020, failed: 4020, estimated: 4000 },
    ]);
    const history = (await store.history(9)).map(({ kind, nanos }) => `${kind} ${nanos}`);
    expect(history).toEqual(["lost 4000", "answer null", "hedge 300", "failed 20", "answer 1"]);
  });
});
