import type { CallRecord } from "../../llm/record/records.js";
import { callView } from "./call-view.js";
import { RecentCalls } from "./recent-calls.js";
import { Series } from "./series.js";
import type { RangeName } from "./state.js";

const MINUTE_MS = 60_000;
const MOST_REASONS = 1000;

/** All that the dashboard remembers. `add` is on the path of every call, so it only counts. */
export class History {
  readonly series: Readonly<Record<RangeName, Series>> = {
    "1m": new Series(MINUTE_MS),
    "5m": new Series(5 * MINUTE_MS),
    "1h": new Series(60 * MINUTE_MS),
    "24h": new Series(24 * 60 * MINUTE_MS),
  };
  readonly recent = new RecentCalls();
  readonly #everySeries = Object.values(this.series);
  readonly #reasons = new Map<string, string>();

  add(record: CallRecord): void {
    const call = callView(record);
    this.recent.add(call);
    for (const series of this.#everySeries) series.add(call);
    for (const { target, verdict, reason } of call.attempts)
      if (reason && verdict !== "caller" && verdict !== "unfit") this.blame(target, reason);
  }

  /** Notes why a target last failed. */
  blame(target: string, reason: string): void {
    if (this.#reasons.size >= MOST_REASONS) this.#reasons.clear();
    this.#reasons.set(target, reason);
  }

  reasonAt(target: string): string | undefined {
    return this.#reasons.get(target);
  }
}
