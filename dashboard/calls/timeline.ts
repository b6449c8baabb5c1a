import type { Tone } from "../fates.js";
import { costOf, counted, words } from "../format.js";
import type { LoggedAttempt, LoggedCall } from "../state.js";

export interface Stretch {
  readonly label: string;
  readonly result?: string;
  /** Absent for the time between attempts. */
  readonly tone?: Tone;
  readonly cost?: string;
  readonly requestId?: string | undefined;
  readonly fromMs: number;
  readonly lengthMs: number;
}

const TONES: Record<LoggedAttempt["verdict"], Tone> = {
  ok: "good",
  transient: "bad",
  unusable: "bad",
  throttled: "warn",
  unfit: "warn",
  caller: "quiet",
};
const CAUSES: Readonly<Record<string, string>> = {
  backoff: "backing off after a failure",
  retry_after: "as the provider asked",
  paused: "the provider paused all calls",
  circuit_open: "the target was down",
  rate_limit: "for its turn under a rate limit",
  queue: "the target was busy",
  budget: "for other calls to free the budget",
};

/** A call's attempts and waits, in order. */
export function timelineOf({ attempts, waits }: Pick<LoggedCall, "attempts" | "waits">): Stretch[] {
  const stretches = waits.map(
    ({ cause, offsetMs, durationMs }): Stretch => ({
      label: "Waited",
      result: CAUSES[cause] ?? words(cause),
      fromMs: offsetMs,
      lengthMs: durationMs,
    }),
  );
  for (const [at, attempt] of attempts.entries()) {
    const before = attempts[at - 1];
    if (before && attempt.number > before.number + 1) {
      const fromMs = before.offsetMs + before.durationMs;
      const label = counted(attempt.number - before.number - 1, "more attempt");
      stretches.push({ label, fromMs, lengthMs: Math.max(0, attempt.offsetMs - fromMs) });
    }
    stretches.push(stretchOf(attempt));
  }
  return stretches.sort((a, b) => a.fromMs - b.fromMs);
}

function stretchOf(attempt: LoggedAttempt): Stretch {
  const { number, target, verdict, reason, status, hedge, requestId } = attempt;
  const result = [
    verdict === "ok" ? "answered" : words(reason ?? verdict),
    status && `(${status})`,
    hedge && "as a rival",
  ];
  return {
    label: `${number}. ${target}`,
    result: result.filter(Boolean).join(" "),
    tone: TONES[verdict],
    cost: costOf(attempt),
    requestId,
    fromMs: attempt.offsetMs,
    lengthMs: attempt.durationMs,
  };
}
