import { expect, it } from "vitest";
import { charge, hold } from "../../test/support/spend-entries.js";
import { ROWS_KEPT } from "../store/memory-tables.js";
import { systemClock } from "../util/clock.js";
import { Claim } from "./funds/waitlist.js";
import { Ledger } from "./ledger.js";
import { toNanos } from "./unit-prices.js";

it.each([{ each: "tenant" }, { tenant: "latecomer" }] as const)(
  "holds a tenant in a crowd to a budget for %o that a reload adds",
  async (whose) => {
    const before = new Ledger({ store: "memory" }, systemClock);
    for (let n = 0; n < ROWS_KEPT; n++) before.settle(charge({ tenant: `t${n}`, nanos: 1 }), []);
    const ledger = new Ledger({ store: "memory", budgets: [{ usd: 1, per: "day", ...whose }] }, systemClock, before);

    const tenant = "latecomer";
    ledger.settle(charge({ tenant, nanos: toNanos(0.75) }), []);
    const claim = new Claim(0);
    const funding = await ledger.reserve(
      hold({ tenant }),
      { nanos: toNanos(0.5), least: toNanos(0.5) },
      ledger.ceilings(tenant),
      claim,
    );
    expect(funding).toMatchObject({ kind: "over", left: toNanos(0.25) });
  },
);
