import type { Usage } from "../../apis/usage.js";
import { Samples } from "../../core/evidence/samples.js";
import type { Activity } from "./output-timing.js";

/** What is assumed of a target that has never answered. The pace is tokens a millisecond. */
const UNTAUGHT = { outputTokens: 500, pace: 0.1, tokensPerSeen: 1.3 };
/** A quicker answer says more about the network than about the model's pace. */
const LEAST_TIMED_MS = 200;
const LEAST_COUNTED_TOKENS = 50;
const MARGIN = 1.25;
const LEAST_RESERVED_TOKENS = 1024;

/** What calls to one target have been using, by its own reports. */
export class UsageHistory {
  /** Of the latest answer's input. */
  cachedShare = 0;
  readonly #output = new Samples();
  readonly #pace = new Samples();
  readonly #tokensPerSeen = new Samples();
  readonly #tokensPerByte = new Samples();

  get usualOutput(): number {
    return this.#output.count > 0 ? this.#output.at(0.5) : UNTAUGHT.outputTokens;
  }

  /** What nearly every answer has kept within. */
  get highOutput(): number {
    return this.#output.count > 0 ? this.#output.at(0.95) : 0;
  }

  /** Enough for nearly every answer, with a margin that narrows as more are seen. `Infinity` before the first. */
  get ampleOutput(): number {
    return Math.max(LEAST_RESERVED_TOKENS, Math.ceil(this.#output.at(0.95) * (MARGIN + 1 / (1 + this.#output.count))));
  }

  /** Tokens a millisecond, erring on the fast side. */
  get pace(): number {
    return this.#pace.count > 0 ? MARGIN * this.#pace.at(0.9) : UNTAUGHT.pace;
  }

  /** The densest of its recent prompts, with a margin. */
  get tokensPerByte(): number {
    return this.#tokensPerByte.count > 0 ? 1.1 * this.#tokensPerByte.at(1) : 0;
  }

  /** The output that a model has probably made by now: what was seen, and by the clock what may be hidden. */
  madeDuring({ elapsedMs, quietMs, seen }: Activity): number {
    const perSeen = this.#tokensPerSeen.count > 0 ? Math.max(1, this.#tokensPerSeen.at(0.9)) : UNTAUGHT.tokensPerSeen;
    const atUsualPace = this.#pace.count > 0 ? elapsedMs * this.#pace.at(0.5) : 0;
    return Math.ceil(Math.max(seen * perSeen + quietMs * this.pace, atUsualPace));
  }

  /** `textBytes` is absent where the prompt was more than its text. */
  answered(usage: Usage, { elapsedMs, quietMs, seen }: Activity, textBytes: number | undefined): void {
    const { inputTokens, outputTokens, reasoningTokens, cacheReadTokens } = usage;
    this.#output.add(outputTokens);
    this.cachedShare = cacheReadTokens / Math.max(1, inputTokens);
    if (textBytes) this.#tokensPerByte.add(inputTokens / textBytes);
    if (outputTokens < LEAST_COUNTED_TOKENS) return;
    if (elapsedMs >= LEAST_TIMED_MS) this.#pace.add(outputTokens / elapsedMs);
    // Not every provider says how much of its output was hidden.
    const hidden = Math.max(reasoningTokens, quietMs * this.pace);
    if (seen >= LEAST_COUNTED_TOKENS) this.#tokensPerSeen.add((outputTokens - hidden) / seen);
  }
}
