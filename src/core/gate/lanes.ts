import type { LimitSettings } from "../settings.js";
import { Queue } from "./queue.js";
import type { Waiter } from "./waiter.js";

/** The calls to one target that are under the same set limits. They queue apart, so those limits hold up no others. */
export class Lane {
  readonly limits: LimitSettings;
  // Two queues, so that retries waiting for the bucket do not hold up first tries.
  readonly firstTries = new Queue<Waiter>();
  readonly retries = new Queue<Waiter>();
  running = 0;
  /** Counts changes of configuration. */
  configuration = 0;
  /** How many of those that are running began before the latest such change. */
  runningFromBefore = 0;
  /** While all its waiters are being asked to reconsider, how many have chosen to stay. */
  stayed: number | undefined;

  constructor(limits: LimitSettings) {
    this.limits = limits;
  }

  get queued(): number {
    return this.firstTries.size + this.retries.size;
  }

  reconfigured(): void {
    this.configuration++;
    this.runningFromBefore = this.running;
  }

  /** Ends an attempt that began under this `configuration`. */
  leave(configuration: number): void {
    this.running--;
    if (configuration < this.configuration) this.runningFromBefore--;
  }

  queueFor(waiter: Waiter): Queue<Waiter> {
    return waiter.retryCost > 0 ? this.retries : this.firstTries;
  }
}

/** One target's lanes. Nearly always there is just one. */
export class Lanes {
  all: readonly Lane[] = [];

  for(limits: LimitSettings): Lane {
    for (const lane of this.all) if (isSame(lane.limits, limits)) return lane;
    const lane = new Lane(limits);
    this.all = [...this.all.filter(({ running, queued }) => running + queued > 0), lane];
    return lane;
  }

  /** A limit on concurrency counts, and holds, the calls that are under it or under a tighter one. */
  hasRoom({ concurrency }: LimitSettings): boolean {
    if (concurrency === Infinity) return true;
    if (this.#runningUnder(concurrency) >= concurrency) return false;
    return this.all.every(
      ({ limits }) => limits.concurrency <= concurrency || this.#runningUnder(limits.concurrency) < limits.concurrency,
    );
  }

  /** What began under an earlier configuration counts against any limit, since that may be the one that replaced its own. */
  #runningUnder(concurrency: number): number {
    return this.all.reduce(
      (sum, lane) => sum + (lane.limits.concurrency <= concurrency ? lane.running : lane.runningFromBefore),
      0,
    );
  }
}

const isSame = (a: LimitSettings, b: LimitSettings) =>
  a.concurrency === b.concurrency &&
  a.requestsPerMinute === b.requestsPerMinute &&
  a.tokensPerMinute === b.tokensPerMinute;
