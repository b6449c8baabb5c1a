import { setTimeout as sleep } from "node:timers/promises";

/** Each prompt has an answer of its own, so one that is short, doubled or meant for another call shows. */
export const answerTo = (prompt) =>
  `${prompt} In heavy weather a small, strong sail keeps the boat moving and under control until the wind eases.`;

/**
 * Starts calls on a fixed schedule, whatever became of the earlier ones, as independent users would.
 * A call's `outcome` is `right`, `wrong` (no error, yet not its answer) or `failed`; `lagMs` is how late it began.
 */
export function sendTraffic(ask, { rate, seconds }) {
  const start = performance.now();

  async function call(index) {
    const dueMs = (index * 1000) / rate;
    await sleep(dueMs);
    const prompt = `Question ${index}.`;
    const began = performance.now();
    const outcome = await ask(prompt).then(
      (text) => (text === answerTo(prompt) ? "right" : "wrong"),
      () => "failed",
    );
    return { outcome, dueMs, durationMs: performance.now() - began, lagMs: began - start - dueMs };
  }

  return Promise.all(Array.from({ length: rate * seconds }, (_, index) => call(index)));
}
