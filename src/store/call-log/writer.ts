import { setImmediate as nextTurn } from "node:timers/promises";
import type { LogTables } from "../gateway/tables.js";
import type { LoggedCall } from "./call.js";
import { RowMaker } from "./rows.js";
import { type Retention, trimByAge, trimBySize } from "./trim.js";

const GATHER_MS = 100;
const RETRY_MS = 1000;
const AGE_CHECK_MS = 30_000;
/** Small enough that a write holds neither this thread nor Redis for more than a few milliseconds. */
const BATCH = 200;
/** While the store is behind or down. Past half of it, only tenants with few calls waiting are let in. */
const MOST_WAITING = 20_000;
const FEW = 100;

/** Writes calls to the log in the background, and keeps the log within its bounds. It never throws. */
export class CallLogWriter {
  retention: Retention;
  /** How many calls there was no room to keep waiting. */
  dropped = 0;
  /** Why the latest write failed, unless one has succeeded since. */
  failure: unknown;

  readonly #tables: LogTables;
  readonly #rows = new RowMaker();
  readonly #waiting: LoggedCall[] = [];
  readonly #waitingByTenant = new Map<string, number>();
  readonly #ageChecks = setInterval(() => this.#writeIn(0), AGE_CHECK_MS).unref();
  #writing: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #ageCheckAt = 0;
  #isClosed = false;

  constructor(tables: LogTables, retention: Retention) {
    this.#tables = tables;
    this.retention = retention;
  }

  add(call: LoggedCall): void {
    const { length } = this.#waiting;
    const own = this.#waitingByTenant.get(call.tenant) ?? 0;
    if (length >= (own < FEW ? MOST_WAITING : MOST_WAITING / 2)) {
      this.dropped++;
      return;
    }
    this.#waiting.push(call);
    this.#waitingByTenant.set(call.tenant, own + 1);
    this.#writeIn(GATHER_MS);
  }

  /** Writes what waits, unless a write is under way, and resolves when that has ended. */
  flush(): Promise<void> {
    this.#writing ??= this.#write().finally(() => {
      this.#writing = undefined;
      if (this.#waiting.length > 0) this.#writeIn(this.failure ? RETRY_MS : GATHER_MS);
    });
    return this.#writing;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#ageChecks);
    clearTimeout(this.#timer);
    await this.#writing;
    if (this.#waiting.length > 0) await this.flush();
  }

  #writeIn(ms: number): void {
    if (this.#timer || this.#isClosed) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      void this.flush();
    }, ms).unref();
  }

  async #write(): Promise<void> {
    try {
      do {
        const calls = this.#waiting.slice(0, BATCH);
        if (calls.length > 0) await this.#tables.add(calls.map((call) => this.#rows.rowOf(call)));
        for (const { tenant } of this.#waiting.splice(0, calls.length)) this.#uncount(tenant);
        await this.#trim();
        await nextTurn();
      } while (this.#waiting.length >= (this.#isClosed ? 1 : BATCH) || Date.now() >= this.#ageCheckAt);
      this.failure = undefined;
    } catch (error) {
      this.failure = error;
    }
  }

  async #trim(): Promise<void> {
    await trimBySize(this.#tables, this.retention);
    const now = Date.now();
    if (now < this.#ageCheckAt) return;
    const hasMore = await trimByAge(this.#tables, this.retention, now);
    if (!hasMore || this.#isClosed) this.#ageCheckAt = now + AGE_CHECK_MS / 2;
  }

  #uncount(tenant: string): void {
    const left = (this.#waitingByTenant.get(tenant) ?? 0) - 1;
    if (left > 0) this.#waitingByTenant.set(tenant, left);
    else this.#waitingByTenant.delete(tenant);
  }
}
