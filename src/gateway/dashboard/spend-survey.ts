import { setTimeout as sleep } from "node:timers/promises";
import { appliesTo, type Budget } from "../../spend/budgets.js";
import type { Ledger } from "../../spend/ledger.js";
import { pagesOf } from "../../store/pages.js";
import type { Nanos } from "../../store/store.js";

const RANKED = 6;
/** Between two pages, calls have the process and the store for this many times as long as a page took. */
const PAUSE_FACTOR = 9;
const LONGEST_PAUSE_MS = 50;

type Ranking = [name: string, nanos: Nanos][];

/** What can be learned only by reading every tenant's row. */
export interface Survey {
  readonly day: string;
  readonly failed: Nanos;
  readonly unpriced: number;
  /** The dearest first. */
  readonly models: Ranking;
  readonly tenants: Ranking;
  /** By the name of each budget that every tenant has: how many have used it, and those who have used the most. */
  readonly budgets: ReadonlyMap<string, { readonly users: number; readonly fullest: Ranking }>;
}

export async function survey({ store, budgets }: Ledger, day: string, signal: AbortSignal): Promise<Survey> {
  const pages = pagesOf(store);
  const byModel = new Map<string, Nanos>();
  let [failed, unpriced] = [0, 0];
  for await (const total of gently(pages.totals(day), signal)) {
    failed += total.failed;
    unpriced += total.unpriced;
    if (total.spent > 0) byModel.set(total.model, (byModel.get(total.model) ?? 0) + total.spent);
  }

  const tenants: Ranking = [];
  const uses = new Map<Budget, { users: number; fullest: Ranking }>();
  for (const budget of budgets) if (budget.scope === "each") uses.set(budget, { users: 0, fullest: [] });
  for (const per of new Set(["day" as const, ...[...uses.keys()].map((budget) => budget.per)])) {
    for await (const { tenant, spent, reserved } of gently(pages.tenants(day, per), signal)) {
      if (per === "day") rank(tenants, tenant, spent);
      for (const [budget, use] of uses) {
        if (budget.per !== per || !appliesTo(budget, tenant, budgets)) continue;
        if (spent > 0) use.users++;
        rank(use.fullest, tenant, spent + reserved);
      }
    }
  }
  const models = [...byModel].sort(([, a], [, b]) => b - a).slice(0, RANKED);
  return { day, failed, unpriced, models, tenants, budgets: new Map([...uses].map(([{ name }, use]) => [name, use])) };
}

/** Keeps the largest few. */
function rank(ranking: Ranking, name: string, nanos: Nanos): void {
  if (nanos <= (ranking[RANKED - 1]?.[1] ?? 0)) return;
  const known = ranking.find(([other]) => other === name);
  if (known) known[1] = Math.max(known[1], nanos);
  else ranking.push([name, nanos]);
  ranking.sort(([, a], [, b]) => b - a).splice(RANKED);
}

async function* gently<Row>(pages: AsyncIterable<readonly Row[]>, signal: AbortSignal): AsyncGenerator<Row> {
  let startedAt = performance.now();
  let isFirst = true;
  for await (const page of pages) {
    yield* page;
    const pauseMs = Math.min(PAUSE_FACTOR * (performance.now() - startedAt), LONGEST_PAUSE_MS);
    if (!isFirst) await sleep(pauseMs, undefined, { signal, ref: false });
    [isFirst, startedAt] = [false, performance.now()];
  }
}
