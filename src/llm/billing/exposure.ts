import { maxOutputOf } from "../../apis/billing/output-caps.js";
import { tokensSavedByWords } from "../../apis/billing/word-joins.js";
import { likelyTokens, type PromptSize, promptSize } from "../../apis/prompt-size.js";
import type { Usage } from "../../apis/usage.js";
import type { AnswerFacts, Demand } from "../../apis/wire-api.js";
import type { Allowance } from "../../config/defaults.js";
import { type Bounds, cost, type UnitPrices, worstCost } from "../../spend/unit-prices.js";
import type { Nanos } from "../../store/store.js";
import type { TargetRequest } from "../attempt/target-requests.js";
import type { TargetState } from "../routing/target.js";
import type { AttemptPricing } from "./attempt-cost.js";
import { likelyInput } from "./attempt-usage.js";
import type { UsageHistory } from "./usage-history.js";
import { worstCaseOf } from "./worst-case.js";

const MILLION = 1e6;

/** What one attempt may cost, as a sum for its input and a price for each token of output. */
export class Exposure {
  readonly history: UsageHistory;
  readonly demand: Demand;
  /** Of all its choices together. */
  readonly outputCap: number;
  /** Nothing says what the largest cap is that its model would take. */
  readonly isCapAssumed: boolean;
  readonly perToken: number;
  /** With a token for each byte, unless it has been `narrowed`. */
  input: Nanos;
  #countedInput: Usage | undefined;
  readonly #source: string;
  readonly #size: PromptSize;
  readonly #bounds: Bounds;
  readonly #prices: UnitPrices;
  readonly #worstCost: (bounds: Bounds) => Nanos;

  constructor(
    worded: TargetRequest,
    prices: UnitPrices,
    pricing: AttemptPricing,
    state: TargetState,
    allowance: Allowance,
  ) {
    const { model, billing } = state.lastAnswer ?? {};
    const lastServed = pricing.served(model, billing?.tier) ?? prices;
    this.#worstCost = (bounds) =>
      Math.max(worstCost(prices, bounds), worstCost(lastServed, { ...bounds, surcharge: billing?.surcharge ?? 1 }));
    this.#source = worded.source;
    this.#size = promptSize(worded.body, worded.source);
    this.#bounds = worstCaseOf(worded, allowance, this.#size);
    this.#prices = prices;
    this.history = state.usage;
    this.demand = worded.api.demand(worded.body, worded.model);
    this.outputCap = this.#bounds.outputTokens;
    this.isCapAssumed = this.demand.outputCap === undefined && maxOutputOf(worded.model) === undefined;
    this.input = this.#worstCost({ ...this.#bounds, outputTokens: 0 });
    this.perToken = (this.#worstCost({ ...this.#bounds, outputTokens: MILLION }) - this.input) / MILLION;
  }

  get most(): Nanos {
    return this.withOutput(Infinity);
  }

  /** The size of a prompt that is nothing but text. */
  get textBytes(): number | undefined {
    const { textBytes, images, files } = this.#size;
    return images + files === 0 && this.#bounds.inputTokens < 2 * textBytes ? textBytes : undefined;
  }

  withOutput(tokens: number): Nanos {
    return this.input + Math.ceil(Math.min(tokens, this.outputCap) * this.perToken);
  }

  outputWithin(nanos: Nanos): number {
    return Math.floor((nanos - this.input) / this.perToken);
  }

  /** A guess, where the rest are bounds. */
  likely(outputTokens: number): Nanos {
    const input = this.#countedInput ?? likelyInput(likelyTokens(this.#size), this.history);
    return cost(this.#prices, { ...input, outputTokens: Math.min(outputTokens, this.outputCap) });
  }

  /** For a call that would otherwise be refused: bounds its text by what it is made of. Returns whether that helped. */
  narrow(): boolean {
    const savedAtDensest = this.#size.textBytes * Math.max(0, 1 - this.history.tokensPerByte);
    const inputTokens = Math.ceil(
      this.#bounds.inputTokens - Math.min(tokensSavedByWords(this.#source), savedAtDensest),
    );
    const before = this.input;
    this.input = Math.min(before, this.#worstCost({ ...this.#bounds, inputTokens, outputTokens: 0 }));
    return this.input < before;
  }

  /** The provider has counted the input, which only its own tools can add to. */
  counted({ usage, billing }: AnswerFacts): void {
    if (!usage?.inputTokens) return;
    this.#countedInput = { ...usage, outputTokens: 0, reasoningTokens: 0 };
    if (this.#bounds.webSearches === 0) this.input = cost(this.#prices, this.#countedInput, billing);
  }
}
