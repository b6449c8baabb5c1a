/** What a rate limit can count. `tokens` is input and output together. */
export type Unit = "requests" | "inputTokens" | "outputTokens" | "tokens";

export type Amounts = Record<Unit, number>;

/** What an attempt asks of a target's rate limits, as far as can be told beforehand. */
export interface Load {
  /** An estimate. */
  readonly inputTokens: number;
  readonly outputCap: number | undefined;
  /** How the target counts `tokens`: as they are used, as the `larger` of input and cap whatever is used, or `input` alone. */
  readonly counting: "used" | "larger" | "input";
}

/** What an attempt turned out to use. */
export interface Used {
  readonly inputTokens: number;
  readonly outputTokens: number;
}

/** What a response said about one of the target's limits. */
export interface LimitReading {
  readonly unit: Unit;
  readonly limit: number;
  readonly remaining: number;
  /** Until all of it is available again. */
  readonly resetMs: number | undefined;
  /** The time that the limit is for, where the response shows it. */
  readonly windowMs?: number;
}

const FIRST_OUTPUT_GUESS = 500;
/** How much each attempt moves the running averages. */
const LEARNING_RATE = 0.1;

/** Turns estimates into what one target will count, learning from what it did count. */
export class TokenEstimator {
  /** Counted input for each token estimated. Tokenizers differ, and cached input may be exempt. */
  #inputRatio = 1;
  #usualOutput: number | undefined;

  estimate(load: Load | undefined): Amounts {
    const input = (load?.inputTokens ?? 0) * this.#inputRatio;
    return amountsOf(
      load,
      input,
      load ? Math.min(load.outputCap ?? Infinity, this.#usualOutput ?? FIRST_OUTPUT_GUESS) : 0,
    );
  }

  /** Returns what was counted. */
  learn(load: Load, { inputTokens, outputTokens }: Used): Amounts {
    const rate = this.#usualOutput === undefined ? 1 : LEARNING_RATE;
    if (load.inputTokens > 0) this.#inputRatio += rate * (inputTokens / load.inputTokens - this.#inputRatio);
    this.#usualOutput = (this.#usualOutput ?? 0) * (1 - rate) + rate * outputTokens;
    return amountsOf(load, inputTokens, outputTokens);
  }
}

export function amountsOf(load: Load | undefined, inputTokens: number, outputTokens: number): Amounts {
  let tokens = inputTokens + outputTokens;
  if (load?.counting === "larger") tokens = Math.max(inputTokens, load.outputCap ?? 0);
  else if (load?.counting === "input") tokens = inputTokens;
  return { requests: 1, inputTokens, outputTokens, tokens };
}
