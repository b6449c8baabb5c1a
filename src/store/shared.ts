import { repeatInBackground } from "../util/clock.js";
import type { Backend } from "./backend.js";
import type { Account, Admission, Ceiling, Charge, Hold, Period, Store } from "./store.js";
import { WriteQueue } from "./write-queue.js";

/** An owner that has committed nothing for this long is presumed dead. */
export const LEASE_MS = 25_000;
export const HEARTBEAT_MS = 5000;

/** A store that outlasts the process and is shared with others: a backend, a write queue and a heartbeat. */
export class SharedStore implements Store {
  readonly #backend: Backend;
  readonly #writes: WriteQueue;
  /** The ids of holds that are asked for or held, and not yet settled. */
  readonly #open = new Set<string>();
  #cancelHeartbeat: (() => void) | undefined;
  #isClosed = false;

  constructor(backend: Backend) {
    this.#backend = backend;
    this.#writes = new WriteQueue(backend, () => (this.#isClosed ? 0 : LEASE_MS));
  }

  get pages() {
    return this.#backend.pages;
  }

  async reserve(hold: Hold, ceilings: readonly Ceiling[]): Promise<Admission> {
    if (this.#writes.outage) throw this.#writes.outage.error;
    this.#isClosed = false;
    if (!hold.lastsUntil) this.#open.add(hold.id);
    this.#cancelHeartbeat ??= repeatInBackground(HEARTBEAT_MS, () => this.#renewLease());
    let admission: Admission | undefined;
    try {
      admission = await new Promise<Admission>((resolve, reject) => {
        this.#writes.add({ kind: "reserve", hold, ceilings, resolve, reject });
      });
      return admission;
    } finally {
      if (admission?.kind !== "held") this.#open.delete(hold.id);
    }
  }

  settle(charge: Charge): void {
    const wasHeld = this.#open.delete(charge.id);
    this.#writes.add({ kind: "settle", charge }, !wasHeld);
  }

  // A flush also charges the holds of dead owners, so no reader sees them as reserved.

  async balances(day: string, accounts: readonly Account[]) {
    await this.flush();
    return this.#backend.balances(day, accounts);
  }

  async tenants(day: string, per: Period) {
    await this.flush();
    return this.#backend.tenants(day, per);
  }

  async totals(from: string, to: string) {
    await this.flush();
    return this.#backend.totals(from, to);
  }

  async taggedTotals(from: string, to: string) {
    await this.flush();
    return this.#backend.taggedTotals(from, to);
  }

  async history(limit: number) {
    await this.flush();
    return limit > 0 ? this.#backend.history(limit) : [];
  }

  flush(): Promise<void> {
    return new Promise((resolve, reject) => this.#writes.add({ kind: "flush", resolve, reject }));
  }

  /** Holds that are still open lose their lease, and count as lost until they are settled. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#stopHeartbeat();
    try {
      if (this.#open.size > 0 || !this.#writes.isIdle) await this.flush();
    } finally {
      this.#writes.stopIfIdle();
      await this.#backend.close();
    }
  }

  #renewLease(): void {
    if (this.#open.size === 0) this.#stopHeartbeat();
    // Every commit renews the lease, and the queue retries one that fails.
    else this.flush().catch(() => {});
  }

  #stopHeartbeat(): void {
    this.#cancelHeartbeat?.();
    this.#cancelHeartbeat = undefined;
  }
}
