import { systemClock, type Timer } from "../util/clock.js";
import { ON_WORKERS } from "../util/runtime.js";
import { isVoid, voidCharge } from "./accounting.js";
import { atExit, cancelAtExit } from "./at-exit.js";
import type { Backend, Batch, WriteOperation } from "./backend.js";
import type { Admission } from "./store.js";
import { Writers } from "./writers.js";

/** Long enough to spread the cost of a commit, short enough not to hold up other processes. */
const BATCH_SIZE = 500;
/** A commit costs as much as dozens of charges, so one that nobody waits for is delayed until the queue is idle. */
const IDLE_MS = 5;
const LONGEST_WAIT_MS = 100;
const RETRY_MS = 250;
/** How long charges that cannot be written keep alive a process that has nothing else to do. */
const KEEP_ALIVE_MS = 30_000;

interface Waiter<Value> {
  resolve(value: Value): void;
  reject(error: unknown): void;
}

export type Entry =
  | Extract<WriteOperation, { kind: "settle" }>
  | (Extract<WriteOperation, { kind: "reserve" }> & Waiter<Admission>)
  | ({ readonly kind: "flush" } & Waiter<void>);

/** Commits entries in order, a batch at a time. After a failure it rejects all waiters, and keeps every charge. */
export class WriteQueue {
  readonly #backend: Backend;
  readonly #leaseMs: () => number;
  #queue: Entry[] = [];
  #batchNumber = 1;
  /** How many entries at the head of the queue make up a batch that failed, and so may have been applied. */
  #inDoubt: number | undefined;
  #isRunning = false;
  #startedAt = -Infinity;
  #timer: Timer | undefined;
  readonly #writers = ON_WORKERS ? new Writers<Entry>() : undefined;
  /** From a failed commit until the backlog is committed. */
  outage: { readonly error: unknown; readonly since: number } | undefined;

  constructor(backend: Backend, leaseMs: () => number) {
    this.#backend = backend;
    this.#leaseMs = leaseMs;
  }

  get isIdle(): boolean {
    return this.#queue.length === 0;
  }

  /** An entry that `mayWait` frees no money, so in a busy process it shares a commit with those that follow. */
  add(entry: Entry, mayWait = false): void {
    this.#queue.push(entry);
    this.#writers?.add(entry);
    atExit(this.#writeAtExit);
    if (entry.kind === "settle" && this.outage) this.#retryLater();
    else if (!mayWait || this.#isRunning || performance.now() - this.#startedAt > LONGEST_WAIT_MS) this.#start();
    else this.#timer = this.#timer?.refresh?.() ?? this.#startAfter(IDLE_MS);
  }

  /** Stops retrying and forgets the outage, unless charges are still waiting to be written. */
  stopIfIdle(): void {
    if (!this.isIdle) return;
    this.#cancelTimer();
    this.outage = undefined;
  }

  #start(): void {
    if (this.#isRunning) return;
    this.#isRunning = true;
    this.#startedAt = performance.now();
    this.#cancelTimer();
    // All that this turn of the event loop adds shares one commit.
    if (!this.#writers) setImmediate(() => this.#commit(this.#nextEntries()));
    else {
      const entries = this.#nextEntries();
      this.#writers.run(
        async () => this.#backend.commit(this.#batchOf(entries)),
        (admissions) => this.#succeed(entries, admissions),
        (error) => this.#fail(entries, error),
      );
    }
  }

  #startAfter(ms: number): Timer {
    return systemClock.after(ms, { wake: () => this.#start() }) as Timer;
  }

  #nextEntries(): Entry[] {
    return this.#queue.slice(0, this.#inDoubt ?? BATCH_SIZE);
  }

  async #commit(entries: readonly Entry[]): Promise<void> {
    try {
      const admissions = this.#backend.commit(this.#batchOf(entries));
      // No `await` after a synchronous commit: an exit in that gap would write the batch again.
      this.#succeed(entries, Array.isArray(admissions) ? admissions : await admissions);
    } catch (error) {
      this.#fail(entries, error);
    }
  }

  #batchOf(entries: readonly Entry[]): Batch {
    const operations = entries.filter((entry) => entry.kind !== "flush");
    return { number: this.#batchNumber, operations, leaseMs: this.#leaseMs() };
  }

  #succeed(entries: readonly Entry[], admissions: Admission[]): void {
    this.#queue.splice(0, entries.length);
    this.#batchNumber++;
    this.#inDoubt = undefined;
    this.#isRunning = false;
    let next = 0;
    for (const entry of entries) {
      if (entry.kind === "reserve") entry.resolve(admissions[next++] as Admission);
      else if (entry.kind === "flush") entry.resolve();
    }
    this.#writers?.keepOnly(this.#queue);
    if (this.#queue.length < BATCH_SIZE) this.outage = undefined;
    if (this.#queue.length > 0) this.#start();
    else cancelAtExit(this.#writeAtExit);
  }

  #fail(entries: readonly Entry[], error: unknown): void {
    for (const entry of this.#queue) if (entry.kind !== "settle") entry.reject(error);
    this.#inDoubt = entries.filter(isSettle).length;
    this.#queue = this.#queue.filter(isSettle);
    // It may be only the reply that was lost. These go in a later batch, which a delayed original cannot overtake.
    for (const entry of entries) {
      if (entry.kind === "reserve") this.#queue.push({ kind: "settle", charge: voidCharge(entry.hold) });
    }
    this.#writers?.keepOnly(this.#queue);
    this.outage = { error, since: this.outage?.since ?? performance.now() };
    this.#isRunning = false;
    if (this.isIdle) cancelAtExit(this.#writeAtExit);
    this.#retryLater();
  }

  #retryLater(): void {
    if (this.#isRunning || !this.outage) return;
    this.#timer ??= this.#startAfter(RETRY_MS);
    if (performance.now() - this.outage.since < KEEP_ALIVE_MS && this.#queue.some(isSpend)) this.#timer.ref?.();
    else this.#timer.unref?.();
  }

  #cancelTimer(): void {
    systemClock.cancel(this.#timer);
    this.#timer = undefined;
  }

  /** `process.exit()` gives no more turns of the event loop. */
  readonly #writeAtExit = (): void => {
    try {
      if (this.#backend.isSynchronous) {
        this.#backend.commit(this.#batchOf(this.#queue.filter(isSettle)));
        return;
      }
    } catch {
      // Reported below.
    }
    const count = this.#queue.filter(isSpend).length;
    if (count > 0) console.error(`Stormjib: the process ended before its store confirmed ${count} charge(s).`);
  };
}

const isSettle = (entry: Entry) => entry.kind === "settle";
const isSpend = (entry: Entry) => entry.kind === "settle" && !isVoid(entry.charge);
