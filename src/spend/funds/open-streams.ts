import { accountKey, type BudgetCeiling } from "../budgets.js";
import type { Shortfall } from "./ask.js";

/** A stream that may need more money than it has reserved. */
export interface OpenStream {
  readonly ceilings: readonly BudgetCeiling[];
  /** It has become the oldest, and others wait for the money that it should keep. */
  lead(): void;
  /** Ends it, since an older stream needs its money. Returns false if it is not running. */
  giveWay(shortfall: Shortfall): boolean;
}

/** Those who must be served before any call begins in one account. */
interface Precedence {
  readonly streams: Set<OpenStream>;
  readonly ended: Promise<void>;
  end(): void;
}

/** Streams that share a budget are one group. `undefined` is everyone. */
const groupOf = (ceilings: readonly BudgetCeiling[]) =>
  ceilings.some(({ tenant }) => tenant === undefined) ? undefined : ceilings[0]?.tenant;

/** The streams of this process, oldest first, so that finishing can come before beginning. */
export class OpenStreams {
  readonly #groups = new Map<string | undefined, Set<OpenStream>>();
  readonly #precedence = new Map<string, Precedence>();

  add(stream: OpenStream): void {
    const key = groupOf(stream.ceilings);
    this.#groups.set(key, (this.#groups.get(key) ?? new Set<OpenStream>()).add(stream));
  }

  remove(stream: OpenStream): void {
    const key = groupOf(stream.ceilings);
    const group = this.#groups.get(key);
    if (group?.delete(stream) && group.size === 0) this.#groups.delete(key);
    this.served(stream);
  }

  oldest(ceilings: readonly BudgetCeiling[]): OpenStream | undefined {
    return this.#groups.get(groupOf(ceilings))?.values().next().value;
  }

  /** Those that began after `stream` and draw on the same account, newest first. */
  newerThan(stream: OpenStream, ceiling: BudgetCeiling): OpenStream[] {
    const group = [...(this.#groups.get(groupOf(stream.ceilings)) ?? [])];
    const account = accountKey(ceiling);
    const newer = group.slice(group.indexOf(stream) + 1).reverse();
    return newer.filter(({ ceilings }) => ceilings.some((its) => accountKey(its) === account));
  }

  /** No call begins in these accounts until `stream` has been `served`. */
  putFirst(stream: OpenStream, ceilings: readonly BudgetCeiling[]): void {
    for (const account of ceilings.map(accountKey)) {
      const precedence = this.#precedence.get(account) ?? newPrecedence();
      this.#precedence.set(account, precedence);
      precedence.streams.add(stream);
    }
  }

  served(stream: OpenStream): void {
    for (const account of stream.ceilings.map(accountKey)) {
      const precedence = this.#precedence.get(account);
      if (!precedence?.streams.delete(stream) || precedence.streams.size > 0) continue;
      this.#precedence.delete(account);
      precedence.end();
    }
  }

  /** Present while a stream must be served first under this ceiling. */
  comesFirst(ceiling: BudgetCeiling): Promise<void> | undefined {
    return this.#precedence.get(accountKey(ceiling))?.ended;
  }
}

function newPrecedence(): Precedence {
  let end = () => {};
  const ended = new Promise<void>((resolve) => {
    end = resolve;
  });
  return { streams: new Set(), ended, end };
}
