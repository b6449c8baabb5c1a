import { amountsOf } from "../../core/pacing/load.js";
import type { Hold } from "../../store/store.js";
import type { CallContext } from "../call-context.js";
import type { LlmAttempt, LlmOutcome } from "../outcome.js";
import type { TargetRequest } from "./target-requests.js";
import { tokenFrom } from "./token.js";

/** All that an attempt needs before it is sent. */
export interface Cleared {
  readonly key: string;
  readonly hold: Hold | undefined;
}

const withdrawn = (how: LlmOutcome["withdrawn"], retryAfterMs?: number): LlmOutcome => ({
  verdict: "unfit",
  withdrawn: how,
  retryAfterMs,
});

/** Whether the attempt has to wait for a token, the fleet or the ledger. Most need none, and pay for no promise. */
export function needsClearance({ target }: LlmAttempt, { billing, parts }: CallContext): boolean {
  return typeof target.credential !== "string" || parts.fleet !== undefined || billing?.isBudgeted === true;
}

/** Gets a token, the fleet's permission and the money, in that order. If one is refused, it ends the attempt. */
export async function clear(
  attempt: LlmAttempt,
  draft: TargetRequest | undefined,
  context: CallContext,
): Promise<Cleared | undefined> {
  const { target, clock } = attempt;
  const { billing, drafts, parts } = context;
  const end = (outcome: LlmOutcome) => void attempt.settle(outcome);

  const key =
    typeof target.credential === "string" ? target.credential : await tokenFrom(target.credential, target.name, clock);
  if (typeof key !== "string") return end(key);

  const delay = await parts.fleet?.admit(target.identity, target.limits, attempt.permit.pace?.amounts.tokens ?? 0);
  if (delay?.isPause) return end(withdrawn("queue", delay.ms));
  if (delay && target.gate.pacer) {
    // A little scatter, or the process nearest to the store would always win.
    target.gate.pacer.heldUntil = clock.now() + delay.ms + 5 * clock.random();
    return end(withdrawn("queue"));
  }

  if (!billing?.isBudgeted || !draft || attempt.outcome) return { key, hold: undefined };
  const funds = await billing.reserve(target, draft);
  // Money may have come free while the ledger was answering, in which case the call just queues again.
  if (funds === "wait") return end(withdrawn(billing.isWaiting ? "wait" : "queue"));
  if ("hold" in funds) return { key, hold: funds.hold };
  drafts?.skip(target, funds.message);
  return end(withdrawn("skip"));
}

/** Tells the fleet what an attempt has learned. */
export function tellFleet({ target, permit, outcome }: LlmAttempt, { parts: { fleet } }: CallContext): void {
  if (!fleet || !outcome) return;
  const { retryAfterMs, used } = outcome;
  if (retryAfterMs) fleet.pause(target.identity, retryAfterMs);
  if (used && target.load && permit.pace)
    fleet.correct(
      target.identity,
      target.limits,
      amountsOf(target.load, used.inputTokens, used.outputTokens).tokens - permit.pace.amounts.tokens,
    );
}
