import type { CallRecord } from "../../llm/record/records.js";
import { appliesTo, type Budget, formatUsd } from "../../spend/budgets.js";
import type { Ledger } from "../../spend/ledger.js";
import { periodOf } from "../../store/accounting.js";
import type { Finding } from "./alert.js";
import { MOST_TRACKED } from "./tracker.js";

const DAY_MS = 86_400_000;
/** A refusal with more than this left is about one outsize call, not about the budget. */
const SPENT_WHEN_REFUSING_FROM = 0.5;
/** How many tenants are remembered between two looks. */
const MOST_CALLERS = 10_000;

interface Standing {
  readonly budget: Budget;
  readonly tenant: string | undefined;
  readonly spent: number;
  /** Names one period of one budget, for one tenant. */
  readonly id: string;
}

/** Finds budgets that are running out. It reads only the tenants who have just called or are near a limit. */
export class BudgetWatch {
  /** Whose they are, for budgets that no other process shares. */
  readonly owners = new Map<Budget, string>();

  /** Tenants who have called since the last look, and whether a budget refused them. */
  #callers = new Map<string, boolean>();
  #near: string[] = [];
  /** A hard budget stops just short of its limit, so it counts as spent once it has turned a call away. */
  #exhausted = new Set<string>();

  saw({ tenant, reason }: Pick<CallRecord, "tenant" | "reason">): void {
    this.#note(tenant, reason === "budget_exceeded");
  }

  /** Rejects while the store is down. */
  async findings(ledger: Ledger, warnAt: number): Promise<Finding[]> {
    // A call that ends while the store is being read belongs to the next look.
    const callers = this.#callers;
    this.#callers = new Map();
    const tenants = [...new Set([...this.#near, ...callers.keys()])];
    const now = ledger.clock.wallTime();
    const standings = await read(ledger, tenants, now).catch((error) => {
      for (const [tenant, wasRefused] of callers) this.#note(tenant, wasRefused);
      throw error;
    });
    for (const [tenant, wasRefused] of callers) {
      if (!wasRefused) continue;
      const hard = standings.filter((own) => !own.budget.soft && (own.tenant ?? tenant) === tenant);
      const tightest = hard.sort((a, b) => a.budget.nanos - a.spent - (b.budget.nanos - b.spent))[0];
      if (tightest && tightest.spent >= SPENT_WHEN_REFUSING_FROM * tightest.budget.nanos)
        this.#exhausted.add(tightest.id);
    }
    this.#exhausted = new Set(standings.map(({ id }) => id).filter((id) => this.#exhausted.has(id)));
    const findings = standings.flatMap((standing) => this.#judge(standing, ledger, warnAt, now));
    const near = new Set(findings.map(({ tenant }) => tenant));
    this.#near = tenants.filter((tenant) => near.has(tenant)).slice(0, MOST_TRACKED);
    return findings;
  }

  #note(tenant: string, wasRefused: boolean): void {
    const known = this.#callers.get(tenant);
    if (known === undefined ? this.#callers.size < MOST_CALLERS : wasRefused) this.#callers.set(tenant, wasRefused);
  }

  #judge({ budget, tenant, spent, id }: Standing, { calendar }: Ledger, warnAt: number, now: number): Finding[] {
    const share = spent === 0 ? 0 : spent / Math.max(1, budget.nanos);
    const isSpent = share >= 1 || this.#exhausted.has(id);
    if (!isSpent && share < warnAt) return [];
    const resetsAt = calendar.resetsAt(budget.per, now);
    const owner = this.owners.get(budget);
    const whose = owner ?? (budget.scope === "each" ? tenant : undefined);
    const subject = `The budget "${budget.name}"${whose === undefined ? "" : ` of ${whose}`}`;
    const account = id + (owner ?? "");
    const detail = `${formatUsd(spent)} of ${formatUsd(budget.nanos)}.${resetsAt ? ` It resets at ${resetsAt.toISOString()}.` : ""}`;
    const sharedForMs = DAY_MS + (resetsAt ? resetsAt.getTime() - now : 30 * DAY_MS);
    const shared = {
      budget: budget.name,
      tenant,
      value: share,
      isPast: true,
      fireAfterMs: 0,
      resolveAfterMs: 0,
      sharedForMs: owner === undefined ? sharedForMs : undefined,
    };
    const warning: Finding = {
      ...shared,
      name: "budget_warning",
      key: `budget_warning:${account}`,
      severity: "warning",
      threshold: warnAt,
      message: `${subject} is ${Math.floor(100 * share)}% used: ${detail}`,
    };
    const critical: Finding = {
      ...shared,
      name: "budget_spent",
      key: `budget_spent:${account}`,
      severity: "critical",
      threshold: 1,
      message: `${subject} is spent: ${detail}`,
    };
    return [...(share >= warnAt ? [warning] : []), ...(isSpent ? [critical] : [])];
  }
}

async function read(
  { budgets, store, calendar }: Ledger,
  tenants: readonly string[],
  now: number,
): Promise<Standing[]> {
  const day = calendar.day(now);
  const accounts = budgets.flatMap((budget) => {
    const whose =
      budget.scope === "each" ? tenants.filter((tenant) => appliesTo(budget, tenant, budgets)) : [budget.tenant];
    return whose.map((tenant) => ({ budget, per: budget.per, tenant }));
  });
  const balances = accounts.length > 0 ? await store.balances(day, accounts) : [];
  return accounts.map(({ budget, per, tenant }, index) => ({
    budget,
    tenant,
    spent: balances[index]?.spent ?? 0,
    id: [budget.name, budget.nanos, periodOf(day, per), tenant ?? ""].join(":"),
  }));
}
