import { Departures } from "./departures.js";
import { Samples } from "./samples.js";

/** Streams and whole answers reach their first content at very different times. */
export type AnswerKind = "stream" | "whole";

/** How a target departs from its history: no content in time, content at a crawl, plain 400s, or answers that are rejected. */
export type Symptom = "silent" | "slow" | "refusing" | "rejected";

/** What is usual is what this share of answers keep within, so a slow tail does not move it. */
const USUAL = 0.75;
/** How many times the usual is far from it. */
const FAR = 2.5;
/** With fewer answers than this to go by, the margin is wider in proportion. */
const ENOUGH = 8;
/** Less than this may be a pause of our own process. */
const NOTICEABLE_MS = 400;
/** What counts as late at a target that has never answered. */
const LATE_UNKNOWN_MS = 60_000;
const LONGEST_PACE_WINDOW_MS = 5000;

/** What one kind of answer is usually like at one target, and the attempts that were not. */
export class History {
  /** From the start of an attempt to its first content. */
  readonly waitMs = new Samples();
  readonly outputTokens = new Samples();
  readonly departures = {
    silent: new Departures(),
    slow: new Departures(),
    refusing: new Departures(),
    rejected: new Departures(),
  };
  /** How many attempts have started. */
  started = 0;
  readonly #flowMs = new Samples();
  readonly #msPerToken = new Samples();

  get usualMs(): number {
    return Math.max(this.waitMs.at(USUAL), NOTICEABLE_MS / 4);
  }

  /** When an attempt with no content departs from the usual. */
  get lateMs(): number {
    return this.waitMs.count === 0 ? LATE_UNKNOWN_MS : Math.max(margin(this.waitMs) * this.usualMs, NOTICEABLE_MS);
  }

  /** When it is far past every recent answer, and so worth a rival even if no other attempt is late. */
  get overdueMs(): number {
    return Math.max(this.lateMs, FAR * Math.max(this.waitMs.at(1), NOTICEABLE_MS));
  }

  /** How long a target may answer nobody before that is reported, with no rival to show that the work is not to blame. */
  get stalledMs(): number {
    return this.overdueMs + LATE_UNKNOWN_MS;
  }

  /** How long after its first content a stream that has made only so many tokens is far under the usual pace. */
  slowAfterMs(tokens: number): number {
    const windowMs = Math.min(Math.max(this.#flowMs.at(USUAL), NOTICEABLE_MS / 2), LONGEST_PACE_WINDOW_MS);
    return Math.max(windowMs, 2 * margin(this.#msPerToken) * this.#msPerToken.at(USUAL) * Math.max(tokens, 1));
  }

  isLong(outputTokens: number): boolean {
    return outputTokens > margin(this.outputTokens) * Math.max(this.outputTokens.at(USUAL), 1);
  }

  /** A stream has ended, `ms` after its first content. */
  flowed(ms: number, tokens: number): void {
    this.#flowMs.add(ms);
    this.#msPerToken.add(ms / Math.max(tokens, 1));
  }
}

const margin = ({ count }: Samples) => FAR * Math.max(1, ENOUGH / count);
