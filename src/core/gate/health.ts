import type { Failure } from "../loop/outcome.js";
import { REASONS } from "../reasons.js";
import { hintOf } from "./pause.js";
import type { Permit } from "./permit.js";

/** An attempt given up after this long, while its target answered nobody, counts against that target. */
const SUSPICIOUS_SILENCE_MS = 10_000;

/** What a target has done for other calls. */
export interface Service {
  /** When it last answered anyone. */
  readonly answeredAt: number;
  /** The latest start of an attempt that it has answered. */
  readonly provenAt: number;
}

/** Whether a failed attempt counts against its target. */
export function isUnhealthy(permit: Permit, failure: Failure, { answeredAt, provenAt }: Service, now: number): boolean {
  const { waiter, startedAt, contentAt } = permit;
  const isRunSet = waiter.target.breaker.failures !== undefined;
  // A breaker would make callers wait a minute for what is probably a typo, or the only answer that there is.
  if (failure.unknownAddress || failure.reason === "empty") return waiter.hasBackup || isRunSet;
  // A failure that follows one request around, while later ones are answered, says nothing about the target.
  if (!isRunSet && provenAt > (waiter.failingSince ?? Infinity)) return false;
  if (failure.verdict === "transient" || hintOf(failure) === "claim") return true;
  const silentMs = contentAt === undefined && answeredAt < startedAt ? now - startedAt : 0;
  return silentMs >= SUSPICIOUS_SILENCE_MS && REASONS[failure.reason].isAbandoned === true;
}
