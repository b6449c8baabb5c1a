import { expect, onTestFinished, test } from "vitest";
import { findCall, findCalls } from "../../src/store/call-log/search.js";
import { CallLogWriter } from "../../src/store/call-log/writer.js";
import { openGatewayStore } from "../../src/store/gateway/index.js";
import { Owners } from "../../src/store/gateway/owners.js";

const DAY_MS = 86_400_000;
const USUAL = { fate: "direct", tenant: "t", model: "m", target: "a/m", attempts: [] };

/** What the gateway's data must do in every kind of store. `place` gives an empty one. */
export function callLogContract(place: () => string) {
  function open() {
    const store = openGatewayStore(place());
    onTestFinished(() => store.close());
    return store;
  }

  async function logOf(fields, retention = {}) {
    const { log } = open();
    const writer = new CallLogWriter(log, { bytes: 1e9, keepMs: DAY_MS, keepFailedMs: 9 * DAY_MS, ...retention });
    const first = Date.now() - 60_000;
    const calls = fields.map((own, at) => ({ ...USUAL, id: `id-${at}`, startedAt: first + at, ...own }));
    for (const call of calls) writer.add(call);
    await writer.close();
    expect(writer.failure).toBeUndefined();
    const ids = async (filter, limit = 1000) => {
      const found = [];
      let before;
      do {
        const page = await findCalls(log, { ...filter, before }, limit);
        found.push(...page.calls.map(({ id }) => id));
        before = page.next;
      } while (before);
      return found;
    };
    return { log, calls, ids };
  }
  const times = (length, make) => Array.from({ length }, (_, at) => make(at));

  test("every combination of filters finds just the calls that match, the latest first, page by page", async () => {
    // More models than get kinds of their own.
    const { log, calls, ids } = await logOf(
      times(800, (at) => ({
        fate: ["direct", "switched", "failed"][at % 3],
        tenant: at % 2 ? "café ☕" : "t",
        tags: { user: String(at % 5) },
        model: at % 7 < 3 ? "m" : `typo-${at}`,
        attempts: at % 11 < 4 ? [{ target: "b/m" }] : [],
      })),
    );
    const [from, to] = [calls[100].startedAt, calls[700].startedAt];
    const filters = [
      [{ tenant: "café ☕" }, (call) => call.tenant === "café ☕"],
      [{ tag: "user=3" }, (call) => call.tags.user === "3"],
      [{ model: "m" }, (call) => call.model === "m"],
      [{ target: "b/m" }, (call) => call.attempts.length > 0],
      [{ outcome: "ok" }, (call) => call.fate !== "failed"],
      [{ from, to }, ({ startedAt }) => startedAt >= from && startedAt < to],
    ];
    for (let mask = 0; mask < 2 ** filters.length; mask++) {
      const chosen = filters.filter((_, bit) => mask & (1 << bit));
      const filter = Object.assign({}, ...chosen.map(([part]) => part));
      const expected = calls.filter((call) => chosen.every(([, fits]) => fits(call))).map(({ id }) => id);
      expect(await ids(filter, 170), JSON.stringify(filter)).toEqual(expected.reverse());
    }
    expect(await ids({ model: "typo-795" })).toEqual(["id-795"]);
    expect([await findCall(log, " ID-7 "), await findCall(log, "x".repeat(5000))]).toEqual([calls[7], undefined]);
  });

  test("a noisy tenant pushes out only its own calls, and its successes before its failures", async () => {
    const { log, ids } = await logOf(
      [
        ...times(20, () => ({ tenant: "quiet" })),
        ...times(100, () => ({ tenant: "noisy", fate: "failed" })),
        ...times(1500, () => ({ tenant: "noisy" })),
      ],
      { bytes: 120_000 },
    );
    expect((await log.usage()).bytes).toBeLessThanOrEqual(120_000);
    expect(await ids({ tenant: "quiet" })).toHaveLength(20);
    expect(await ids({ outcome: "failed" })).toHaveLength(100);
    const kept = await ids({ tenant: "noisy", outcome: "ok" });
    expect(kept.length).toBeGreaterThan(50);
    expect(kept).toEqual(times(kept.length, (age) => `id-${1619 - age}`));
  });

  test("old calls go, failures later than successes, and leave nothing behind", async () => {
    const aged = (days, fate, tenant = "t") => ({ startedAt: Date.now() - days * DAY_MS, fate, tenant });
    const { log, ids } = await logOf([aged(10, "failed", "gone"), aged(2, "direct", "gone"), aged(2, "failed"), {}]);
    expect(await ids({})).toEqual(["id-3", "id-2"]);
    expect(await findCall(log, "id-1")).toBeUndefined();
    expect((await log.usage()).shares).toHaveLength(2);
  });

  test("the first tenant to claim an id keeps it, for every process", async () => {
    const { notes } = open();
    for (const tenant of ["first", "second"]) {
      const owners = new Owners(notes);
      owners.claim("resp_1", tenant);
      expect(await owners.isAnyForeign(["resp_1"], "second")).toBe(true);
      await owners.close();
      expect(await owners.isAnyForeign(["unknown", "resp_1"], "first")).toBe(false);
    }
  });
}
