import { traitsOf } from "../../core/reasons.js";
import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import type { Clock } from "../../util/clock.js";
import type { CallHandle } from "../handler.js";
import type { GateRegistry } from "../routing/gate-registry.js";
import type { RoutePlan } from "../routing/plan.js";

const LOOK_EVERY_MS = 100;
/** An attempt may take this many times as long as the stale answer did, and never less than a pause of our own process. */
const PATIENCE = 2.5;
const LEAST_PATIENCE_MS = 400;
const OUTAGES = ["deadline", "no_credit", "daily_quota"];

/** Whether a call that failed so was let down by its targets, and not by its request, key, budget or checks. */
export function isOutage(reason = ""): boolean {
  const { verdict, isRequestFault } = traitsOf(reason);
  if (isRequestFault) return false;
  return verdict === "transient" || verdict === "throttled" || OUTAGES.includes(reason);
}

export interface StaleTerms {
  readonly clock: Clock;
  readonly gates: GateRegistry;
  readonly plan: RoutePlan;
  /** How long the stale answer took to make. */
  readonly tookMs: number;
  call(): CallHandle | undefined;
  onDue(): void;
}

/** Says when a call has waited `switchAfter` for want of a target. A long answer and our own queue are no outage. */
export class StaleTimer implements AlarmOwner {
  readonly clock: Clock;
  readonly #terms: StaleTerms;
  readonly #alarm = new Alarm(this);
  readonly #dueAt: number;
  #attemptingSince: number | undefined;

  constructor(terms: StaleTerms) {
    const now = terms.clock.now();
    this.clock = terms.clock;
    this.#terms = terms;
    this.#dueAt = now + terms.plan.settings.retry.switchAfterMs;
    this.#alarm.set(Math.min(this.#dueAt, now + LOOK_EVERY_MS), now);
  }

  clear(): void {
    this.#alarm.clear();
  }

  onAlarm(now: number): void {
    const call = this.#terms.call();
    if (call?.isAttempting) this.#attemptingSince ??= now;
    if (now >= this.#dueAt && call && this.#isStuck(call, now)) this.#terms.onDue();
    else this.#alarm.set(Math.min(now + LOOK_EVERY_MS, now < this.#dueAt ? this.#dueAt : Infinity), now);
  }

  #isStuck(call: CallHandle, now: number): boolean {
    const { gates, plan, tookMs } = this.#terms;
    if (call.isAttempting)
      return now - (this.#attemptingSince ?? now) >= Math.max(PATIENCE * tookMs, LEAST_PATIENCE_MS);
    const gateOf = ({ identity, name }: RoutePlan["targets"][number]) => gates.for(identity, name);
    return (
      call.attemptCount > 0 ||
      plan.targets.map(gateOf).every(({ gate }) => !gate.isWell(now) || gate.paused.until > now)
    );
  }
}
