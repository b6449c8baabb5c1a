import { type Allowance, allowance, retrySettings } from "../config/defaults.js";
import type { Config } from "../config/schema.js";
import { HedgeBudget, Hedging } from "../core/loop/hedging.js";
import type { RetrySettings } from "../core/settings.js";
import { Ledger } from "../spend/ledger.js";
import { loadPrices } from "../spend/prices.js";
import type { Fleet } from "../store/fleet.js";
import { openFleet } from "../store/index.js";
import { createTransport } from "../transport/index.js";
import type { HttpRequest, Transport } from "../transport/transport.js";
import type { Clock } from "../util/clock.js";
import { Emitter } from "../util/emitter.js";
import type { Responder } from "./delivery/delivery.js";
import { LlmCall, type Quote } from "./llm-call.js";
import type { EngineEvents } from "./record/records.js";
import { LlmRequest } from "./request.js";
import { GateRegistry } from "./routing/gate-registry.js";
import { Router } from "./routing/router.js";

/** What all the calls of one engine share. */
export interface EngineParts {
  readonly clock: Clock;
  readonly retry: RetrySettings;
  readonly recover: "fail" | "buffer" | "continue";
  /** Streams and whole answers reach their first content at very different times. */
  readonly hedging: { readonly stream: Hedging; readonly whole: Hedging } | undefined;
  readonly ledger: Ledger;
  readonly fleet: Fleet | undefined;
  readonly allowance: Allowance;
  readonly gates: GateRegistry;
  readonly router: Router;
  readonly transport: Transport;
  readonly events: Emitter<EngineEvents>;
}

const NO_RESPONDER: Responder = { send() {}, open() {}, write: () => true, end() {}, fail() {}, abandon() {} };

/** What stands behind every door. */
export class Engine {
  readonly events = new Emitter<EngineEvents>();
  readonly clock: Clock;
  readonly gates: GateRegistry;
  readonly fleet: Fleet | undefined;
  readonly #transport: Transport;
  #parts: EngineParts;

  constructor(config: Config, clock: Clock, transport = createTransport(config.fetch)) {
    this.clock = clock;
    this.gates = new GateRegistry(clock, (event) => this.events.emit("health", event));
    this.#transport = transport;
    // In this order, so that no folder is made for options that are refused.
    const router = new Router(config, this.gates);
    const ledger = new Ledger(config, clock);
    this.fleet = openFleet(config.store);
    this.#parts = this.#assemble(config, router, ledger);
  }

  get ledger(): Ledger {
    return this.#parts.ledger;
  }

  get routedTargets(): readonly string[] {
    return this.#parts.router.routedTargets;
  }

  get routeNames(): ReadonlySet<string> {
    return this.#parts.router.routeNames;
  }

  /** Later calls run by `config`; health, limits and spend stay. If it throws, nothing has changed. */
  reconfigure(config: Config): void {
    const router = new Router(config, this.gates);
    this.#parts = this.#assemble(config, router, new Ledger(config, this.clock, this.ledger));
  }

  /** Present until the prices have loaded. A door must wait for it before it makes a call. */
  get loading(): Promise<void> | undefined {
    return loadPrices();
  }

  /** A call that has yet to `start`. */
  call(request: HttpRequest, responder: Responder, signal: AbortSignal | undefined): LlmCall {
    return this.take(new LlmRequest(request), responder, signal);
  }

  /** As `call`, for a door that has already parsed the request. */
  take(request: LlmRequest, responder: Responder, signal: AbortSignal | undefined): LlmCall {
    return new LlmCall(request, responder, signal, this.#parts);
  }

  /** As `call`, for a door with no origin of its own, where the request's model says where it goes. */
  serve(request: HttpRequest, responder: Responder, signal: AbortSignal | undefined): LlmCall {
    return this.call({ ...request, origin: "" }, responder, signal);
  }

  /** What `serve` would do, without sending anything. */
  quote(request: HttpRequest): Quote {
    return this.serve(request, NO_RESPONDER, undefined).quote();
  }

  async close(): Promise<void> {
    this.fleet?.close();
    await Promise.all([this.#transport.close(), this.ledger.store.close()]);
  }

  #assemble(config: Config, router: Router, ledger: Ledger): EngineParts {
    const { clock, gates, events, fleet } = this;
    const recover = config.stream?.recover ?? "fail";
    const retry = retrySettings(config.retry);
    return {
      clock,
      // Recovering from a cut stream is the point of these modes, so it gets more room.
      retry: recover === "fail" ? retry : { ...retry, maxBilled: 2 * retry.maxBilled },
      recover,
      hedging: hedgingFor(config.hedge),
      gates,
      router,
      ledger,
      fleet,
      allowance: allowance(config.allowance),
      transport: this.#transport,
      events,
    };
  }
}

function hedgingFor(hedge: Config["hedge"] = false): EngineParts["hedging"] {
  if (hedge === false) return undefined;
  const budget = new HedgeBudget();
  const delayMs = hedge === true ? undefined : hedge;
  return { stream: new Hedging(budget, delayMs), whole: new Hedging(budget, delayMs) };
}
