import type { Account, Admission, Balance, Ceiling, Charge, Hold, Nanos, Period, TaggedTotal, Total } from "./store.js";
import { type Admits, boundedTags } from "./tag-limits.js";

/** How many charges every store keeps for `history`. */
export const HISTORY_LENGTH = 10_000;

export type Editable<Row> = { -readonly [Key in keyof Row]: Row[Key] };

/** The sums of a `Total`, without its key. */
export type Sums = Omit<Total, "day" | "model" | "tenant">;

/** Rows of sums, wherever they are kept. A row that is edited starts from zero, and is changed in place. */
export interface SpendTables {
  /** `period` comes from `periodOf`, and `tenant` is `undefined` for everyone. */
  balance(period: string, tenant: string | undefined): Balance;
  editBalance(period: string, tenant: string | undefined): Editable<Balance>;
  editTotal(day: string, model: string, tenant: string): Editable<Total>;
  editTagged(total: Total, tags: TaggedTotal["tags"]): Editable<Sums>;
  tagGroups(day: string): Admits;
}

export const PERIODS: readonly Period[] = ["day", "month", "total"];

/** `2027-01-04`, `2027-01` or `total`. */
export function periodOf(day: string, per: Period): string {
  return per === "day" ? day : per === "month" ? day.slice(0, 7) : "total";
}

export function zeroSums(): Editable<Sums> {
  return {
    calls: 0,
    unpriced: 0,
    inputTokens: 0,
    outputTokens: 0,
    spent: 0,
    failed: 0,
    hedged: 0,
    estimated: 0,
    saved: 0,
  };
}

export function hasMoney({ spent, reserved }: Balance): boolean {
  return spent !== 0 || reserved !== 0;
}

export function balanceOf(tables: SpendTables, day: string, { per, tenant }: Account): Balance {
  const { spent, reserved } = tables.balance(periodOf(day, per), tenant);
  return { spent, reserved };
}

export const HELD: Admission = { kind: "held" };

/** Reserves the hold's amount if it fits under every ceiling. */
export function admit(tables: SpendTables, hold: Hold, ceilings: readonly Ceiling[]): Admission {
  let wait: Admission | undefined;
  for (const [ceilingIndex, ceiling] of ceilings.entries()) {
    const balance = balanceOf(tables, hold.day, ceiling);
    const room = ceiling.nanos - balance.spent - hold.nanos;
    if (room < 0) return { kind: "over", ceilingIndex, balance };
    if (room < balance.reserved) wait ??= { kind: "wait", ceilingIndex, balance };
  }
  if (wait) return wait;
  addToBalances(tables, hold, 0, hold.nanos);
  return HELD;
}

export function release(tables: SpendTables, hold: Hold): void {
  addToBalances(tables, hold, 0, -hold.nanos);
}

/** Adds a charge to its accounts and its total, or with a sign of -1 subtracts it. */
export function applyCharge(tables: SpendTables, charge: Charge, sign: 1 | -1 = 1): void {
  if (charge.nanos) addToBalances(tables, charge, sign * charge.nanos, 0);
  const total = tables.editTotal(charge.day, charge.model, charge.tenant);
  addToSums(total, charge, sign);
  if (!charge.tags) return;
  const tags = boundedTags(JSON.stringify([total.model, total.tenant]), charge.tags, tables.tagGroups(charge.day));
  addToSums(tables.editTagged(total, tags), charge, sign);
}

export function addToSums(sums: Editable<Sums>, charge: Charge, sign: 1 | -1): Sums {
  const nanos = sign * (charge.nanos ?? 0);
  if (charge.kind === "answer") sums.calls += sign * (charge.calls ?? 1);
  else if (charge.kind === "hedge") sums.hedged += nanos;
  else if (charge.kind !== "correction") sums.failed += nanos;
  if (charge.nanos === null) sums.unpriced += sign;
  if (charge.estimated) sums.estimated += nanos;
  sums.inputTokens += sign * charge.inputTokens;
  sums.outputTokens += sign * charge.outputTokens;
  sums.saved += sign * (charge.saved ?? 0);
  sums.spent += nanos;
  return sums;
}

function addToBalances(tables: SpendTables, { day, tenant }: Hold | Charge, spent: Nanos, reserved: Nanos): void {
  for (const per of PERIODS) {
    const period = periodOf(day, per);
    add(tables.editBalance(period, undefined), spent, reserved);
    add(tables.editBalance(period, tenant), spent, reserved);
  }
}

function add(balance: Editable<Balance>, spent: Nanos, reserved: Nanos): void {
  balance.spent += spent;
  balance.reserved += reserved;
}

/** What a hold becomes when its process dies. */
export function lostCharge({ ifLost, ...hold }: Hold): Charge {
  return { ...hold, nanos: ifLost ?? hold.nanos, kind: "lost", estimated: true, inputTokens: 0, outputTokens: 0 };
}

/** A charge that releases its hold and records nothing. */
export function voidCharge({ ifLost: _, ...hold }: Hold): Charge {
  return { ...hold, nanos: 0, kind: "failed", estimated: false, inputTokens: 0, outputTokens: 0 };
}

export function isVoid(charge: Charge): boolean {
  return charge.kind === "failed" && charge.nanos === 0 && charge.inputTokens === 0 && charge.outputTokens === 0;
}
