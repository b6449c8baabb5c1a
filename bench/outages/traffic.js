import { setTimeout as sleep } from "node:timers/promises";

/** Each prompt has an answer of its own, so one that is short, doubled or meant for another call shows. */
export const answerTo = (prompt) =>
  `${prompt.split("\n", 1)[0]} In heavy weather a small, strong sail keeps the boat moving and under control until the wind eases.`;

/** `right`, `wrong` (no error, yet not its answer) or `failed`. */
export const outcomeOf = (ask, prompt) =>
  ask(prompt).then(
    (text) => (text === answerTo(prompt) ? "right" : "wrong"),
    () => "failed",
  );

/**
 * Starts calls on a fixed schedule, whatever became of the earlier ones, as independent users would.
 * A call's `lagMs` is how late it began.
 */
export function sendTraffic(ask, { rate, seconds, giveUpSeconds }) {
  const start = performance.now();

  async function call(index) {
    const dueMs = (index * 1000) / rate;
    await sleep(dueMs);
    const prompt = `Question ${index}.`;
    const began = performance.now();
    const outcome = await Promise.race([
      outcomeOf(ask, prompt),
      ...(giveUpSeconds ? [sleep(1000 * giveUpSeconds, "failed", { ref: false })] : []),
    ]);
    return { outcome, dueMs, durationMs: performance.now() - began, lagMs: began - start - dueMs };
  }

  return Promise.all(Array.from({ length: rate * seconds }, (_, index) => call(index)));
}
