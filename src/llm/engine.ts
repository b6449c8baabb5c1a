import { REDIRECT_RULES } from "../apis/headers.js";
import type { PlainError } from "../apis/wire-api.js";
import { allowance } from "../config/defaults.js";
import type { Config } from "../config/schema.js";
import { HedgeBudget } from "../core/loop/hedging.js";
import { Ledger } from "../spend/ledger.js";
import { loadPrices } from "../spend/prices.js";
import type { Fleet } from "../store/fleet.js";
import { openFleet, storePlace } from "../store/index.js";
import { createTransport } from "../transport/index.js";
import type { Transport } from "../transport/transport.js";
import type { Clock } from "../util/clock.js";
import { Emitter } from "../util/emitter.js";
import { BackupChecks } from "./backups/backup-checks.js";
import { type Quote, quote } from "./billing/quote.js";
import { ResponseCache } from "./cache/response-cache.js";
import type { Responder } from "./delivery/responder.js";
import type { EngineEvents } from "./events.js";
import type { CallHandle, Handler } from "./handler.js";
import { withLayers } from "./layers/index.js";
import { recordLayer } from "./layers/record.js";
import { type CallServices, LlmCall } from "./llm-call.js";
import { refuse } from "./refuse.js";
import type { LlmRequest } from "./request.js";
import { Affinity } from "./routing/affinity.js";
import { AnsweredOrigins } from "./routing/answered-origins.js";
import { GateRegistry } from "./routing/gate-registry.js";
import type { RoutePlan, Warning } from "./routing/plan.js";
import type { RouteTable } from "./routing/route-table.js";
import { Router } from "./routing/router.js";

/** What one configuration makes. A call keeps the one that it began with. */
interface Configured {
  readonly router: Router;
  readonly services: CallServices;
  readonly backups: BackupChecks;
  readonly handler: Handler;
}

/** What stands behind every door. */
export class Engine {
  readonly events = new Emitter<EngineEvents>();
  readonly clock: Clock;
  readonly gates: GateRegistry;
  readonly fleet: Fleet | undefined;
  readonly cache: ResponseCache;
  readonly #transport: Transport;
  readonly #origins = new AnsweredOrigins();
  readonly #hedgeBudget = new HedgeBudget();
  readonly #affinity = new Affinity();
  #configured: Configured;

  constructor(config: Config, clock: Clock, transport = createTransport(config.fetch, REDIRECT_RULES)) {
    this.clock = clock;
    this.gates = new GateRegistry(clock, (event) => this.events.emit("health", event));
    this.#transport = transport;
    // In this order, so that no folder is made for options that are refused.
    const router = new Router(config);
    const ledger = new Ledger(config, clock);
    this.fleet = openFleet(config.store);
    this.cache = new ResponseCache(storePlace(config), clock);
    this.#configured = this.#configure(config, router, ledger);
  }

  get ledger(): Ledger {
    return this.#configured.services.ledger;
  }

  get routes(): RouteTable {
    return this.#configured.router.table;
  }

  /** What has been learned, under this configuration, about whether backups can take their routes' calls. */
  get backups(): BackupChecks {
    return this.#configured.backups;
  }

  /** Present until the prices have loaded. A door must wait for it before it makes a call. */
  get loading(): Promise<void> | undefined {
    return loadPrices();
  }

  /** The way in, for every door. */
  readonly handle: Handler = (request, responder) => this.#configured.handler(request, responder);

  /** For a request that its door turns away: it gets the error, and a record like any other. */
  readonly refuse = (request: LlmRequest, error: PlainError, responder: Responder): CallHandle => {
    const recorded = recordLayer((record) => this.events.emit("call", record));
    return recorded((_, watcher) => refuse(request, this.plan(request), error, watcher, this.clock))(
      request,
      responder,
    );
  };

  /** Where `handle` would send a request. */
  plan(request: LlmRequest): RoutePlan {
    return this.#configured.router.plan(request);
  }

  /** What `handle` would do, without sending anything. */
  quote(request: LlmRequest): Quote {
    const { router, services } = this.#configured;
    return quote(request, router.plan(request), services.ledger, services.allowance);
  }

  /** Later calls run by `config`; health, limits and spend stay. If it throws, nothing has changed. */
  reconfigure(config: Config): void {
    this.#configured = this.#configure(config, new Router(config), new Ledger(config, this.clock, this.ledger));
    this.gates.reconfigured();
  }

  async close(): Promise<void> {
    this.fleet?.close();
    await Promise.all([this.#transport.close(), this.ledger.store.close(), this.cache.close()]);
  }

  #configure(config: Config, router: Router, ledger: Ledger): Configured {
    const { clock, gates, events, fleet, cache } = this;
    cache.maxBytes = config.cache ? config.cache.maxBytes : undefined;
    const services = {
      clock,
      gates,
      events,
      fleet,
      ledger,
      allowance: allowance(config.allowance),
      transport: this.#transport,
      origins: this.#origins,
      hedgeBudget: this.#hedgeBudget,
      affinity: this.#affinity,
    };
    const backups = new BackupChecks(clock);
    return {
      router,
      services,
      backups,
      handler: withLayers(callHandler(router, services, backups), {
        config,
        clock,
        gates,
        events,
        cache,
        plan: router.plan,
      }),
    };
  }
}

/** The innermost handler: plans a request, and gives it to the loop. */
function callHandler(router: Router, services: CallServices, backups: BackupChecks): Handler {
  const warned = new Set<string>();
  const warnOnce = ({ topic, message }: Warning) => {
    if (!warned.has(topic)) console.warn(`stormjib: ${message}`);
    warned.add(topic);
  };
  return (request, responder) => {
    const plan = router.plan(request);
    plan.warnings.forEach(warnOnce);
    if (plan.problem) return refuse(request, plan, plan.problem, responder, services.clock);
    const call = new LlmCall(request, plan, backups.watch(request, plan, responder), services);
    call.start();
    return call;
  };
}
