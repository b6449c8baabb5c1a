import type { Usage } from "../../apis/usage.js";
import type { RequestParameters } from "../../apis/wire-api.js";
import type { AttemptSummary, CallSummary } from "../../core/loop/records.js";
import type { WaitSummary } from "../../core/loop/wait-log.js";
import type { Skipped } from "../routing/plan.js";

export interface AttemptRecord extends AttemptSummary {
  /** Where it went: a scheme, a host and perhaps a port. */
  readonly origin: string;
  /** The wire API that the target was called in, or `other`. */
  readonly api: string;
  /** The provider's id for the request. */
  readonly requestId: string | undefined;
  /** It was a rival to a slow attempt. */
  readonly hedge: boolean;
  /** It was a rival to an attempt that was `silent`, `slow` or `refusing`, sent to learn whose doing that was. */
  readonly experiment?: string | undefined;
  /** Absent where the provider did no work, or we never learned how much. */
  readonly usage: Usage | undefined;
  /** `null` where the price is unknown. */
  readonly costUsd: number | null;
  readonly estimated: boolean;
}

/** What happened to one call. It holds no prompt, answer or key. */
export interface CallRecord extends CallSummary<AttemptRecord> {
  /** Milliseconds since the epoch. */
  readonly startedAt: number;
  /** Whose answer or error the caller got: `provider/model`, or `host/model` with no route. */
  readonly target: string;
  /** The route's first choice, where a lesser target answered in its place. */
  readonly fellBackFrom: string | undefined;
  /** Why: the reason that the first choice failed, or how it stood, such as `silent`, `circuit_open` or `busy`. */
  readonly movedBecause?: string | undefined;
  /** The wire API, or `other` for a request that was passed through. */
  readonly api: string;
  readonly stream: boolean;
  readonly tenant: string;
  /** From `x-stormjib-tags`, by name. */
  readonly tags: Readonly<Record<string, string>>;
  readonly requestedModel: string | undefined;
  /** The route that it matched, as that is configured. */
  readonly route: string | undefined;
  readonly parameters: RequestParameters | undefined;
  /** The provider's id for its answer. */
  readonly responseId: string | undefined;
  /** The model that the provider says answered. */
  readonly model: string | undefined;
  /** The status that the caller got. */
  readonly status: number | undefined;
  /** For a failed call, a short, stable name for the cause. */
  readonly reason: string | undefined;
  /** Why the model stopped, in the API's own words. */
  readonly stopReason: string | undefined;
  /** Of the answer, and zeros where there was none. */
  readonly usage: Usage;
  /** The share of the answer's input that was read from the provider's prompt cache. `null` with no input. */
  readonly cachedShare: number | null;
  /** Of all the attempts. `null` where a price is unknown, and for a request that was passed through. */
  readonly costUsd: number | null;
  /** Where the response cache was asked. A `hit` may also be a share in an identical call that was in flight. */
  readonly cache?: "hit" | "miss" | "stale" | undefined;
  /** For a hit, what its answer cost when it was made. `null` where that price is unknown. */
  readonly savedUsd?: number | null | undefined;
  /** Some of the usage or cost is our estimate. */
  readonly estimated: boolean;
  /** From the start of the call, waits and failed attempts included. */
  readonly firstContentMs: number | undefined;
  /** Each stretch in which it had no attempt running, and why. */
  readonly waits: readonly WaitSummary[];
  readonly skipped: readonly Skipped[];
  /** The hints that were left out of the request to `target`. */
  readonly dropped: readonly string[];
}
