import type { Engine } from "../../../llm/engine.js";
import { HEALTH_STATES, type TargetSnapshot } from "../../../llm/routing/gate-registry.js";
import { appliesTo, type Budget } from "../../../spend/budgets.js";
import type { Ledger } from "../../../spend/ledger.js";
import { LATE, withTimeLimit } from "../../../util/time-limit.js";
import { type Instruments, metric, type Reading } from "./instruments.js";
import type { LabelValues } from "./labels.js";

/** A store that is slow or down costs a collection its budgets, and nothing else. */
const STORE_PATIENCE_MS = 1000;

/** How things stand, read only when metrics are collected. */
export function defineGauges(instruments: Instruments, engine: Engine, targets: LabelValues): void {
  /** Summed, since several targets may share the label `_OTHER`. */
  const byTarget = (measure: (gate: TargetSnapshot) => number, state?: string): Reading[] => {
    const sums = new Map<string, number>();
    for (const gate of engine.gates.snapshot()) {
      const target = targets.admit(gate.name, "asked");
      sums.set(target, (sums.get(target) ?? 0) + measure(gate));
    }
    return [...sums].map(([target, sum]) => [sum, { "stormjib.target": target, "stormjib.state": state }]);
  };

  instruments.gauge(metric("stormjib.queue.depth", "{call}", "Calls that are waiting for a target."), () =>
    byTarget((gate) => gate.queued),
  );
  instruments.gauge(metric("stormjib.attempts.running", "{attempt}", "Attempts in flight."), () =>
    byTarget((gate) => gate.running),
  );
  instruments.gauge(metric("stormjib.breaker.state", "{target}", "1 for the state that a target is in, else 0."), () =>
    HEALTH_STATES.flatMap((state) => byTarget((gate) => Number(gate.health === state), state)),
  );
  instruments.gauge(metric("stormjib.budget.used", "1", "The share of a budget that is spent."), () =>
    budgetShares(engine.ledger),
  );
}

async function budgetShares(ledger: Ledger): Promise<Reading[]> {
  const shares = Promise.all(ledger.budgets.map((budget) => shareOf(budget, ledger)));
  const readings = await withTimeLimit(shares, STORE_PATIENCE_MS).catch(() => []);
  if (readings === LATE) return [];
  // Prometheus refuses a series that comes twice, and two budgets may have one name.
  const fullest = new Map(readings.sort(([, a], [, b]) => a - b));
  return [...fullest].map(([name, share]) => [share, { "stormjib.budget": name }]);
}

/** Tenants are no label, so a budget that each of them has reports its fullest. */
async function shareOf(
  budget: Budget,
  { store, calendar, budgets, clock }: Ledger,
): Promise<[name: string, share: number]> {
  const day = calendar.day(clock.wallTime());
  const account = { per: budget.per, tenant: budget.tenant, budget };
  const balances =
    budget.scope === "each"
      ? (await store.tenants(day, budget.per)).filter(({ tenant }) => appliesTo(budget, tenant, budgets))
      : await store.balances(day, [account]);
  const spent = balances.reduce((most, balance) => Math.max(most, balance.spent), 0);
  return [budget.name, budget.nanos === 0 ? 1 : spent / budget.nanos];
}
