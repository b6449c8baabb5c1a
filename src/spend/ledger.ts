import type { Config } from "../config/schema.js";
import { invalidOptions } from "../config/validate.js";
import { isQueued } from "../core/gate/queue.js";
import { DEFAULT_FOLDER, openStore } from "../store/index.js";
import type { Account, Admission, Charge, Hold, Nanos, Store } from "../store/store.js";
import type { Clock } from "../util/clock.js";
import { type Budget, type BudgetCeiling, ceilingsFor, readBudgets } from "./budgets.js";
import { Calendar } from "./calendar.js";
import { Prices } from "./prices.js";
import { type Claim, Waitlist } from "./waitlist.js";

/** The answer to a request for money. `until` resolves when it is worth asking again. */
export type Funding =
  | { readonly kind: "held" }
  | { readonly kind: "wait"; readonly until: Promise<void> }
  | { readonly kind: "over"; readonly budget: Budget; readonly left: Nanos; readonly resetsAt: Date | undefined }
  | { readonly kind: "unavailable"; readonly error: unknown };

const accountKey = ({ per, tenant }: Account) => (tenant === undefined ? per : `${per} ${tenant}`);

/** Holds calls to their budgets, and books what they cost. */
export class Ledger {
  readonly clock: Clock;
  readonly prices: Prices;
  readonly budgets: readonly Budget[];
  readonly calendar: Calendar;
  store: Store;
  readonly waitlist: Waitlist;

  readonly #place: string;
  /** The keys of the tenants' accounts that any budget has looked at; a period alone stands for each tenant's. */
  readonly #budgeted: Set<string>;

  /** A ledger that takes over from a `previous` one keeps its store, and those who wait. */
  constructor(config: Config, clock: Clock, previous?: Ledger) {
    this.#place = config.store ?? (config.budgets?.length ? DEFAULT_FOLDER : "memory");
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

  /** Never rejects. */
  async reserve(hold: Hold, ceilings: readonly BudgetCeiling[], claim: Claim): Promise<Funding> {
    const waitedFor = claim.account;
    // A newcomer does not overtake those who wait, or small calls would starve a large one.
    const contested = waitedFor === undefined && ceilings.map(accountKey).find((key) => this.waitlist.isContested(key));
    if (contested) return { kind: "wait", until: this.waitlist.join(claim, contested) };
    let funding: Funding;
    try {
      funding = this.#interpret(await this.store.reserve(hold, ceilings), hold, ceilings, claim);
    } catch (error) {
      funding = { kind: "unavailable", error };
    }
    if (waitedFor !== undefined && !(isQueued(claim) && claim.account === waitedFor)) this.waitlist.advance(waitedFor);
    return funding;
  }

  /** `ceilings` are those that the charge was reserved under, if it was. */
  settle(charge: Charge, ceilings: readonly BudgetCeiling[]): void {
    this.store.settle(charge);
    for (const ceiling of ceilings) this.waitlist.advance(accountKey(ceiling));
  }

  #interpret(admission: Admission, hold: Hold, ceilings: readonly BudgetCeiling[], claim: Claim): Funding {
    if (admission.kind === "held") return admission;
    const ceiling = ceilings[admission.ceilingIndex] as BudgetCeiling;
    if (admission.kind === "wait") return { kind: "wait", until: this.waitlist.join(claim, accountKey(ceiling)) };
    const left = Math.max(0, ceiling.nanos - admission.balance.spent);
    return { kind: "over", budget: ceiling.budget, left, resetsAt: this.calendar.resetsAt(ceiling.per, hold.at) };
  }
}
