import type { Config } from "../config/schema.js";
import { invalidOptions } from "../config/validate.js";
import { openStore, storePlace } from "../store/index.js";
import type { Account, Charge, Hold, Nanos, Store } from "../store/store.js";
import type { Clock } from "../util/clock.js";
import { accountKey, type Budget, type BudgetCeiling, ceilingsFor, readBudgets } from "./budgets.js";
import { Calendar } from "./calendar.js";
import { type Ask, type Grant, obtain, type Shortfall } from "./funds/ask.js";
import { OpenStreams } from "./funds/open-streams.js";
import { type Claim, Waitlist } from "./funds/waitlist.js";
import { Prices } from "./prices.js";

/** A budget that has too little left. */
export interface Spent {
  readonly budget: Budget;
  readonly left: Nanos;
  readonly resetsAt: Date | undefined;
}

/** The answer to a request for money. `until` resolves when it is worth asking again. */
export type Funding =
  | Exclude<Grant, Shortfall>
  | { readonly kind: "wait"; readonly budget: Budget; readonly until: Promise<void> }
  | ({ readonly kind: "over" } & Spent);

/** Holds calls to their budgets, and books what they cost. */
export class Ledger {
  readonly clock: Clock;
  readonly prices: Prices;
  readonly budgets: readonly Budget[];
  readonly calendar: Calendar;
  store: Store;
  readonly waitlist: Waitlist;
  readonly streams: OpenStreams;

  readonly #place: string;
  /** The keys of the tenants' accounts that any budget has looked at; a period alone stands for each tenant's. */
  readonly #budgeted: Set<string>;

  /** A ledger that takes over from a `previous` one keeps its store, and those who wait. */
  constructor(config: Config, clock: Clock, previous?: Ledger) {
    this.#place = storePlace(config);
    if (previous && previous.#place !== this.#place)
      throw invalidOptions([{ path: ["store"], message: "can be changed only by a restart" }]);
    this.clock = clock;
    this.prices = new Prices(config.prices);
    this.budgets = readBudgets(config.budgets);
    this.calendar = new Calendar(config.timeZone);
    // One set for all reloads, since the store goes on asking the ledger that opened it.
    const budgeted = previous ? previous.#budgeted : new Set<string>();
    for (const budget of this.budgets) if (budget.scope !== "everyone") budgeted.add(accountKey(budget));
    this.#budgeted = budgeted;
    const isBudgeted = (account: Account) => budgeted.has(account.per) || budgeted.has(accountKey(account));
    this.store = previous?.store ?? openStore(config.store, this.budgets.length > 0, isBudgeted);
    this.waitlist = previous?.waitlist ?? new Waitlist(clock);
    this.streams = previous?.streams ?? new OpenStreams();
  }

  /** Puts a store in front of the present one, to see every reservation and charge. Before the first call only. */
  interpose(wrap: (store: Store) => Store): void {
    this.store = wrap(this.store);
  }

  /** The hard budgets that a tenant's calls are under. */
  ceilings(tenant: string): readonly BudgetCeiling[] {
    return ceilingsFor(tenant, this.budgets);
  }

  /** How many of this process's calls wait for money in an account. */
  waitingFor(account: Account): number {
    return this.waitlist.waitingFor(accountKey(account));
  }

  /** Asks for the money to begin an attempt, in turn with others that do. Never rejects. */
  async reserve(hold: Hold, ask: Ask, ceilings: readonly BudgetCeiling[], claim: Claim): Promise<Funding> {
    const { waitlist } = this;
    const waitedFor = claim.account;
    claim.nanos = ask.least;
    const contested = waitedFor === undefined && ceilings.find((each) => !waitlist.letsPass(claim, accountKey(each)));
    if (contested) return this.#wait(claim, contested);
    const grant = await obtain(this.store, hold, ask, ceilings);
    const account = grant.kind === "wait" ? accountKey(grant.ceiling) : undefined;
    if (waitedFor !== undefined && account !== waitedFor) waitlist.advance(waitedFor);
    if (grant.kind === "held" || grant.kind === "unavailable") return grant;
    if (grant.kind === "over") return { kind: "over", ...this.describe(grant) };
    const waiting = this.#wait(claim, grant.ceiling);
    waitlist.offer(accountKey(grant.ceiling), grant.free);
    return waiting;
  }

  describe({ ceiling, left }: Shortfall): Spent {
    return { budget: ceiling.budget, left, resetsAt: this.calendar.resetsAt(ceiling.per, this.clock.wallTime()) };
  }

  /** `ceilings` are those that the charge was reserved under, if it was. */
  settle(charge: Charge, ceilings: readonly BudgetCeiling[]): void {
    this.store.settle(charge);
    for (const ceiling of ceilings) this.waitlist.advance(accountKey(ceiling));
  }

  #wait(claim: Claim, ceiling: BudgetCeiling): Funding {
    return { kind: "wait", budget: ceiling.budget, until: this.waitlist.join(claim, accountKey(ceiling)) };
  }
}
