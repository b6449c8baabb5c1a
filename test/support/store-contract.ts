import fc from "fast-check";
import { expect, it } from "vitest";
import { HISTORY_LENGTH, PERIODS, voidCharge } from "../../src/store/accounting.js";
import type { Store } from "../../src/store/store.js";
import { TAG_LIMITS } from "../../src/store/tag-limits.js";
import { ceiling, charge, DAY, everyone, hold, zeroTotal } from "./spend-entries.js";

/** What every store promises. `open` gives an empty one. */
export function storeContract(open: () => Store): void {
  it("bounds each tag's values apart, and loses no money by it", async () => {
    const store = open();
    const crowd = TAG_LIMITS.values + 50;
    for (let user = 0; user < crowd; user++)
      store.settle(charge({ nanos: 2, saved: 1, tags: { user: `${user}`, feature: '嵐 "chat"' } }));
    for (let name = 0; name < TAG_LIMITS.names; name++) store.settle(charge({ nanos: 1, tags: { [`t${name}`]: "x" } }));
    const rows = await store.taggedTotals(DAY, DAY);
    expect(rows).toHaveLength(TAG_LIMITS.values + TAG_LIMITS.names);
    expect(rows.find(({ tags }) => tags?.user === "(other)")).toMatchObject({
      tags: { feature: '嵐 "chat"' },
      spent: 100,
      saved: 50,
    });
    expect(rows.find(({ tags }) => tags === null)).toMatchObject({ spent: 2 });
  });

  it("holds up to the ceiling exactly, then says whether waiting can help", async () => {
    const store = open();
    const limit = [ceiling(100)];
    store.settle(charge({ nanos: 30 }));
    expect(await store.reserve(hold({ nanos: 70 }), limit)).toEqual({ kind: "held" });

    const refusal = { ceilingIndex: 0, balance: { spent: 30, reserved: 70 } };
    expect(await store.reserve(hold({ nanos: 1 }), limit)).toEqual({ kind: "wait", ...refusal });
    expect(await store.reserve(hold({ nanos: 70 }), limit)).toEqual({ kind: "wait", ...refusal });
    expect(await store.reserve(hold({ nanos: 71 }), limit)).toEqual({ kind: "over", ...refusal });
    expect(await everyone(store)).toEqual(refusal.balance);
  });

  it("puts `over` under one ceiling before `wait` under another", async () => {
    const store = open();
    await store.reserve(hold({ nanos: 90, tenant: "other" }), []);
    const admission = await store.reserve(hold({ nanos: 20 }), [ceiling(100), ceiling(10, "month", "acme")]);
    expect(admission).toEqual({ kind: "over", ceilingIndex: 1, balance: { spent: 0, reserved: 0 } });
  });

  it("admits no more of a burst than fits, first come first served", async () => {
    const store = open();
    const burst = Array.from({ length: 1200 }, () => store.reserve(hold({ nanos: 10 }), [ceiling(7005)]));
    const kinds = (await Promise.all(burst)).map(({ kind }) => kind);
    expect(kinds).toEqual([...Array(700).fill("held"), ...Array(500).fill("wait")]);
  });

  it("books a charge in place of its hold, in the six accounts of its day and tenant", async () => {
    const store = open();
    const accounts = PERIODS.flatMap((per) => [undefined, "acme"].map((tenant) => ({ per, tenant })));
    const held = hold({ nanos: 100 });
    await store.reserve(held, []);
    expect(await store.balances(DAY, accounts)).toEqual(Array(6).fill({ spent: 0, reserved: 100 }));

    store.settle(charge({ ...held, nanos: 40 }));
    const spentOn = async (day: string) => (await store.balances(day, accounts)).map(({ spent }) => spent);
    expect(await store.balances(DAY, accounts)).toEqual(Array(6).fill({ spent: 40, reserved: 0 }));
    expect(await spentOn("2027-01-05")).toEqual([0, 0, 40, 40, 40, 40]);
    expect(await spentOn("2027-02-04")).toEqual([0, 0, 0, 0, 40, 40]);
  });

  it("lets a hold go without a trace, even before `reserve` has answered", async () => {
    const store = open();
    const held = hold({ nanos: 100 });
    const admission = store.reserve(held, []);
    store.settle(voidCharge(held));
    await admission;
    expect(await everyone(store)).toEqual({ spent: 0, reserved: 0 });
    expect([await store.history(9), await store.totals(DAY, DAY), await store.tenants(DAY, "day")]).toEqual([
      [],
      [],
      [],
    ]);
  });

  it("sums charges by day, model and tenant", async () => {
    const store = open();
    store.settle(charge({ nanos: 1, inputTokens: 5, outputTokens: 7 }));
    store.settle(charge({ nanos: null }));
    store.settle(charge({ nanos: 10, kind: "failed" }));
    store.settle(charge({ nanos: 100, kind: "aborted", estimated: true }));
    store.settle(charge({ nanos: 1000, kind: "hedge" }));
    for (const day of ["2027-01-03", "2027-01-05", "2027-01-06"]) store.settle(charge({ day, nanos: 2 }));

    const sums = { calls: 2, unpriced: 1, spent: 1111, failed: 110, hedged: 1000, estimated: 100 };
    expect(await store.totals(DAY, "2027-01-05")).toEqual([
      { ...zeroTotal, ...sums, inputTokens: 5, outputTokens: 7 },
      { ...zeroTotal, day: "2027-01-05", calls: 1, spent: 2 },
    ]);
  });

  it("is exact to the nanodollar at nine million dollars", async () => {
    const store = open();
    const limit = [ceiling(9e15 + 3)];
    const held = hold({ nanos: 9e15 + 1 });
    await store.reserve(held, limit);
    store.settle(charge(held));
    const balance = { spent: 9e15 + 1, reserved: 0 };
    expect(await store.reserve(hold({ nanos: 3 }), limit)).toEqual({ kind: "over", ceilingIndex: 0, balance });
    expect(await store.reserve(hold({ nanos: 2 }), limit)).toEqual({ kind: "held" });
  });

  it("keeps any two names apart, and gives them back as they came", async () => {
    const store = open();
    const long = "x".repeat(5000);
    const odd = ["", " ", "*", "!", "~", "__proto__", "a", "a b", 'a","b', "a\0b", "{a}", "嵐⛵", "\ud800", "\ud801"];
    const names = [...odd, `${long}1`, `${long}2`];
    for (const [index, name] of names.entries()) {
      const held = hold({ id: name, tenant: name, model: name, nanos: 99 });
      expect(await store.reserve(held, [ceiling(99, "total", name)])).toEqual({ kind: "held" });
      store.settle(charge({ ...held, nanos: index + 1 }));
    }
    const inOrder = <Row extends { spent: number }>(rows: Row[]) => rows.sort((a, b) => a.spent - b.spent);
    expect(inOrder(await store.tenants(DAY, "month"))).toEqual(
      names.map((tenant, index) => ({ tenant, spent: index + 1, reserved: 0 })),
    );
    expect(inOrder(await store.totals(DAY, DAY))).toMatchObject(names.map((name) => ({ model: name, tenant: name })));
  });

  it("keeps the latest charges, newest first, and the totals of all", async () => {
    const store = open();
    const charges = Array.from({ length: HISTORY_LENGTH + 5 }, () => charge({ nanos: 1 }));
    for (const each of charges) store.settle(each);
    expect(await store.history(0)).toEqual([]);
    expect(await store.history(2)).toEqual(charges.slice(-2).reverse());
    const all = await store.history(Infinity);
    expect([all.length, all.at(-1)]).toEqual([HISTORY_LENGTH, charges[5]]);
    expect(await store.totals(DAY, DAY)).toMatchObject([{ calls: charges.length, spent: charges.length }]);
  });

  it("agrees with plain arithmetic over any run of reserves and settles", async () => {
    const store = open();
    let run = 0;
    const moves = fc.array(fc.record({ settles: fc.boolean(), nanos: fc.nat(60) }), { maxLength: 30, size: "max" });
    const property = fc.asyncProperty(moves, async (steps) => {
      const tenant = `run-${run++}`;
      const holds = [];
      let spent = 0;
      for (const { settles, nanos } of steps) {
        if (settles) {
          store.settle(charge({ ...holds.shift(), tenant, nanos }));
          spent += nanos;
          continue;
        }
        const reserved = holds.reduce((sum, held) => sum + held.nanos, 0);
        const kind = spent + nanos > 300 ? "over" : spent + reserved + nanos > 300 ? "wait" : "held";
        const held = hold({ tenant, nanos });
        expect(await store.reserve(held, [ceiling(300, "day", tenant)])).toMatchObject({ kind });
        if (kind === "held") holds.push(held);
      }
    });
    await fc.assert(property, { numRuns: 20 });
  });
}

/** What a store that processes share promises besides. `place` gives a function that opens the same, empty, one. */
export function sharedStoreContract(place: () => () => Store): void {
  storeContract(() => place()());

  it("keeps spend for whoever opens it next, a charge that came after `close` included", async () => {
    const open = place();
    const first = open();
    first.settle(charge({ nanos: 7 }));
    await first.close();
    expect(await everyone(open())).toEqual({ spent: 7, reserved: 0 });
    first.settle(charge({ nanos: 1 }));
    await first.flush();
    expect(await everyone(open())).toEqual({ spent: 8, reserved: 0 });
  });

  it("shows a hold to others by the time `reserve` resolves", async () => {
    const open = place();
    await open().reserve(hold({ nanos: 60 }), [ceiling(100)]);
    expect(await open().reserve(hold({ nanos: 60 }), [ceiling(100)])).toMatchObject({ kind: "wait" });
  });

  it("keeps a lasting hold after its process, for any other to settle once", async () => {
    const open = place();
    const [owner, other] = [open(), open()];
    const held = hold({ nanos: 60, lastsUntil: Date.now() + 60_000 });
    for (const _ of ["first", "again"]) expect(await owner.reserve(held, [ceiling(100)])).toEqual({ kind: "held" });
    await owner.close();
    expect(await everyone(other)).toEqual({ spent: 0, reserved: 60 });

    for (const store of [other, open()]) {
      store.settle(charge({ ...held, nanos: 25, calls: 3 }));
      expect(await everyone(store)).toEqual({ spent: 25, reserved: 0 });
    }
    expect(await other.totals(DAY, DAY)).toEqual([{ ...zeroTotal, calls: 3, spent: 25 }]);
  });

  it("charges a lasting hold in full when its time is up, until it is settled", async () => {
    const open = place();
    const held = hold({ nanos: 60, lastsUntil: Date.now() - 1000 });
    await open().reserve(held, []);
    const other = open();
    expect(await everyone(other)).toEqual({ spent: 60, reserved: 0 });
    other.settle(charge({ ...held, nanos: 25 }));
    expect(await everyone(other)).toEqual({ spent: 25, reserved: 0 });
    expect(await other.totals(DAY, DAY)).toEqual([{ ...zeroTotal, calls: 1, spent: 25 }]);
  });

  it("charges an abandoned hold only what it says, and frees the rest", async () => {
    const open = place();
    const [owner, other] = [open(), open()];
    const holds = [hold({ nanos: 60, ifLost: 5 }), hold({ nanos: 30, ifLost: 0 }), hold({ nanos: 0, ifLost: 2 })];
    for (const held of holds) await owner.reserve(held, []);
    await owner.close();
    expect([await everyone(other), (await other.history(9)).length]).toEqual([{ spent: 7, reserved: 0 }, 2]);

    for (const held of holds) owner.settle(voidCharge(held));
    await owner.flush();
    expect([await everyone(other), await other.history(9)]).toEqual([{ spent: 0, reserved: 0 }, []]);
  });

  it("charges an abandoned hold in full and once, and corrects that if it is settled after all", async () => {
    const open = place();
    const [owner, other] = [open(), open()];
    const held = hold({ nanos: 60 });
    await owner.reserve(held, []);
    await owner.close();

    expect(await other.reserve(hold({ nanos: 60 }), [ceiling(100)])).toMatchObject({ kind: "over" });
    expect(await open().history(9)).toEqual([charge({ ...held, kind: "lost", estimated: true })]);
    expect(await other.totals(DAY, DAY)).toEqual([{ ...zeroTotal, spent: 60, failed: 60, estimated: 60 }]);

    const late = charge({ ...held, nanos: 25 });
    owner.settle(late);
    await owner.flush();
    expect(await everyone(other)).toEqual({ spent: 25, reserved: 0 });
    expect(await other.history(9)).toEqual([late]);
    expect(await other.totals(DAY, DAY)).toEqual([{ ...zeroTotal, calls: 1, spent: 25 }]);
  });
}
