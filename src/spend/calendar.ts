import type { Period } from "../store/store.js";

/** Every time zone's midnight falls on a quarter of an hour. */
const QUARTER_MS = 15 * 60_000;
const QUARTERS_IN_32_DAYS = 32 * 96;

/** Days and months in the budgets' time zone. */
export class Calendar {
  readonly #timeZone: string | undefined;
  #format: Intl.DateTimeFormat | undefined;
  #quarter = Number.NaN;
  #day = "";

  /** UTC by default. */
  constructor(timeZone: string | undefined) {
    this.#timeZone = timeZone;
  }

  get timeZone(): string {
    return this.#timeZone ?? "UTC";
  }

  /** `YYYY-MM-DD`. */
  day(epochMs: number): string {
    const quarter = Math.floor(epochMs / QUARTER_MS);
    if (quarter !== this.#quarter) {
      this.#day = this.#dayOf(quarter);
      this.#quarter = quarter;
    }
    return this.#day;
  }

  /** When the period that holds this moment ends. */
  resetsAt(per: Period, epochMs: number): Date | undefined {
    if (per === "total") return undefined;
    const periodOf = (quarter: number) => this.#dayOf(quarter).slice(0, per === "day" ? 10 : 7);
    let within = Math.floor(epochMs / QUARTER_MS);
    let beyond = within + QUARTERS_IN_32_DAYS;
    const current = periodOf(within);
    while (beyond - within > 1) {
      const middle = Math.floor((within + beyond) / 2);
      if (periodOf(middle) === current) within = middle;
      else beyond = middle;
    }
    return new Date(beyond * QUARTER_MS);
  }

  #dayOf(quarter: number): string {
    const moment = new Date(quarter * QUARTER_MS);
    if (this.#timeZone === undefined) return moment.toISOString().slice(0, 10);
    // Sweden writes its dates as ISO 8601 does.
    this.#format ??= new Intl.DateTimeFormat("sv-SE", { timeZone: this.#timeZone, dateStyle: "short" });
    return this.#format.format(moment);
  }
}

export function daysBefore(day: string, days: number): string {
  return new Date(Date.parse(day) - days * 86_400_000).toISOString().slice(0, 10);
}
