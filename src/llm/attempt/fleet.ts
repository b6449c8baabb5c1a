import { hintOf } from "../../core/gate/pause.js";
import { amountsOf } from "../../core/pacing/load.js";
import type { Fleet } from "../../store/fleet.js";
import type { Clock } from "../../util/clock.js";
import type { PrepareStage, SettleStage } from "./stages.js";

/** Without a little scatter, the process nearest to the store would always win. */
const SCATTER_MS = 5;

/** Takes a turn under the limits and pauses that processes share, or holds the gate until there may be one. */
export const askFleet =
  (fleet: Fleet, clock: Clock): PrepareStage =>
  async ({ target: { identity, gate, limits }, permit: { pace } }) => {
    const setLimits = pace?.setLimits ?? [];
    const delay = await fleet.admit(identity, setLimits, pace?.amounts.tokens ?? 0);
    if (!delay) return undefined;
    const now = clock.now();
    if (delay.isPause) {
      if (gate.pause(delay.ms, now)) gate.waiting.reconsider(now);
    } else {
      const until = now + delay.ms + SCATTER_MS * clock.random();
      for (const limit of setLimits) if (limit.isOf(limits)) limit.heldUntil = until;
    }
    return { kind: "wait" };
  };

/** Tells the other processes what an attempt has learned. */
export const tellFleet =
  (fleet: Fleet): SettleStage =>
  (outcome, { target: { identity, load }, permit: { pace } }) => {
    if (outcome.verdict !== "ok") {
      if (hintOf(outcome) === "binds") fleet.pause(identity, outcome.retryAfterMs ?? 0);
    } else if (outcome.used && load && pace) {
      const { tokens } = amountsOf(load, outcome.used.inputTokens, outcome.used.outputTokens);
      fleet.correct(identity, pace.setLimits, tokens - pace.amounts.tokens);
    }
    return outcome;
  };
