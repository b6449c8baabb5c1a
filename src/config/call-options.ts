import type { Duration } from "./duration.js";

export interface CacheOptions {
  /** How long an answer is given in place of a call. `0`, with `staleIfError`, means only in an outage. Default 1 h. */
  ttl?: Duration;
  /** How long after that it is still given, marked as stale, when no target can answer. Default 0. */
  staleIfError?: Duration;
}

export interface CacheStoreOptions extends CacheOptions {
  /** The most that all answers take up in the store. Default: 256 MB in a folder, else 64 MB. */
  maxBytes?: number;
}

export const CHECK_NAMES = ["refusal", "loop", "truncated", "schema"] as const;
export type CheckName = (typeof CHECK_NAMES)[number];

/** A whole answer, the same whichever API gave it. */
export interface CheckedAnswer {
  /** Without any thinking. */
  readonly text: string;
  /** Each `input` is parsed, and is `undefined` where the model wrote something that is not JSON. */
  readonly toolCalls: readonly { readonly name: string; readonly input: unknown }[];
  readonly stopReason: "end" | "length" | "tool_use" | "refusal" | "other";
  /** Who gave it, as on the call's record. */
  readonly target: string;
}

/** Whether an answer is good. If it throws, the call fails with that error and nothing is repeated. */
export type Accept = (answer: CheckedAnswer) => boolean | PromiseLike<boolean>;
