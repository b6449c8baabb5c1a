import { type Allowance, allowance, retrySettings } from "../config/defaults.js";
import type { Config } from "../config/schema.js";
import type { Clock } from "../core/clock.js";
import { Emitter } from "../core/emitter.js";
import { HedgeBudget, Hedging } from "../core/hedging.js";
import type { RetrySettings } from "../core/settings.js";
import { Ledger } from "../spend/ledger.js";
import { loadPrices } from "../spend/prices.js";
import { createTransport } from "../transport/index.js";
import type { HttpRequest, Transport } from "../transport/transport.js";
import type { Responder } from "./delivery.js";
import { Gates } from "./gates.js";
import { LlmCall } from "./llm-call.js";
import type { EngineEvents } from "./records.js";
import { LlmRequest } from "./request.js";
import { Router } from "./router.js";

/** What all the calls of one engine share. */
export interface EngineParts {
  readonly clock: Clock;
  readonly retry: RetrySettings;
  readonly recover: "fail" | "buffer" | "continue";
  /** Streams and whole answers reach their first content at very different times. */
  readonly hedging: { readonly stream: Hedging; readonly whole: Hedging } | undefined;
  readonly ledger: Ledger;
  readonly allowance: Allowance;
  readonly gates: Gates;
  readonly router: Router;
  readonly transport: Transport;
  readonly events: Emitter<EngineEvents>;
}

/** What stands behind every door. */
export class Engine {
  readonly events = new Emitter<EngineEvents>();
  readonly ledger: Ledger;
  readonly #parts: EngineParts;

  constructor(config: Config, clock: Clock, transport = createTransport(config.fetch)) {
    const { events } = this;
    const gates = new Gates(clock, (event) => events.emit("health", event));
    const recover = config.stream?.recover ?? "fail";
    const retry = retrySettings(config.retry);
    const router = new Router(config, gates);
    // Last, so that no folder is made for options that are refused.
    this.ledger = new Ledger(config, clock);
    this.#parts = {
      clock,
      // Recovering from a cut stream is the point of these modes, so it gets more room.
      retry: recover === "fail" ? retry : { ...retry, maxBilled: 2 * retry.maxBilled },
      recover,
      hedging: hedgingFor(config.hedge),
      gates,
      router,
      ledger: this.ledger,
      allowance: allowance(config.allowance),
      transport,
      events,
    };
  }

  /** What a door must wait for before it makes a call, if anything. */
  get loading(): Promise<void> | undefined {
    return loadPrices();
  }

  /** A call that has yet to `start`. */
  call(request: HttpRequest, responder: Responder, signal: AbortSignal | undefined): LlmCall {
    return new LlmCall(new LlmRequest(request), responder, signal, this.#parts);
  }

  async close(): Promise<void> {
    await Promise.all([this.#parts.transport.close(), this.ledger.store.close()]);
  }
}

function hedgingFor(hedge: Config["hedge"] = false): EngineParts["hedging"] {
  if (hedge === false) return undefined;
  const budget = new HedgeBudget();
  const delayMs = hedge === true ? undefined : hedge;
  return { stream: new Hedging(budget, delayMs), whole: new Hedging(budget, delayMs) };
}
