import type { AttemptSummary } from "../../core/loop/records.js";
import type { LoggedCall } from "../../store/call-log/call.js";
import { abridge } from "../abridge.js";
import { Series } from "./series.js";
import type { AttemptCounts, RangeName } from "./state.js";

const MINUTE_MS = 60_000;
const MOST_REASONS = 1000;
/** The other verdicts say nothing of the target. */
const COUNTS: Partial<Record<AttemptSummary["verdict"], AttemptCounts>> = {
  ok: [1, 0, 0],
  transient: [0, 1, 0],
  unusable: [0, 1, 0],
  throttled: [0, 0, 1],
};

/** What this process has seen. It is on the path of every call, so it only counts. */
export class History {
  readonly series: Readonly<Record<RangeName, Series>> = {
    "1m": new Series(MINUTE_MS),
    "5m": new Series(5 * MINUTE_MS),
    "1h": new Series(60 * MINUTE_MS),
    "24h": new Series(24 * 60 * MINUTE_MS),
  };
  readonly #everySeries = Object.values(this.series);
  readonly #reasons = new Map<string, string>();

  addCall(call: LoggedCall, now: number): void {
    for (const series of this.#everySeries) series.open(now).addCall(call);
  }

  /** An attempt counts when it ends, however long its call goes on. */
  addAttempt({ target, verdict, reason }: AttemptSummary, now: number): void {
    // A deadline is the caller's own, but it is how a target that hangs shows itself.
    const counts = COUNTS[reason === "deadline" ? "transient" : verdict];
    if (!counts) return;
    const name = abridge(target);
    for (const series of this.#everySeries) series.open(now).addAttempts(name, counts);
    if (!reason) return;
    if (this.#reasons.size >= MOST_REASONS) this.#reasons.clear();
    this.#reasons.set(name, reason);
  }

  /** Why a target last failed. */
  reasonAt(target: string): string | undefined {
    return this.#reasons.get(target);
  }
}
