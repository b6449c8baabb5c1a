import type { Tone } from "../fates.js";
import { counted, words } from "../format.js";
import type { AttemptView, CallView } from "../state.js";

export interface Stretch {
  readonly label: string;
  /** With its tone, absent for the time between attempts. */
  readonly result?: string;
  readonly tone?: Tone;
  readonly fromMs: number;
  readonly lengthMs: number;
}

/** A shorter gap is our own work, and no wait. */
const SHORTEST_WAIT_MS = 5;
const TONES: Record<AttemptView["verdict"], Tone> = {
  ok: "good",
  transient: "bad",
  unusable: "bad",
  throttled: "warn",
  unfit: "warn",
  caller: "quiet",
};

/** A call's attempts, and the waits before, between and after them. */
export function timelineOf({ attempts, durationMs }: Pick<CallView, "attempts" | "durationMs">): Stretch[] {
  const stretches: Stretch[] = [];
  let [reachedMs, lastNumber] = [0, 0];
  const waitUntil = (untilMs: number, leftOut = 0) => {
    const label = leftOut > 0 ? counted(leftOut, "more attempt") : "Waited";
    const lengthMs = Math.max(0, untilMs - reachedMs);
    if (leftOut > 0 || lengthMs >= SHORTEST_WAIT_MS) stretches.push({ label, fromMs: reachedMs, lengthMs });
  };
  for (const { number, target, verdict, reason, status, offsetMs, durationMs: lengthMs, hedge } of attempts) {
    waitUntil(offsetMs, number - lastNumber - 1);
    const result = [
      verdict === "ok" ? "answered" : words(reason ?? verdict),
      status && `(${status})`,
      hedge && "as a hedge",
    ];
    stretches.push({
      label: `${number}. ${target}`,
      result: result.filter(Boolean).join(" "),
      tone: TONES[verdict],
      fromMs: offsetMs,
      lengthMs,
    });
    reachedMs = Math.max(reachedMs, offsetMs + lengthMs);
    lastNumber = number;
  }
  waitUntil(durationMs);
  return stretches;
}
