import type { Instance } from "../../instance.js";
import type { LoggedCall } from "../../store/call-log/call.js";
import { scopeOf } from "../../store/call-log/rows.js";
import type { CallLogWriter } from "../../store/call-log/writer.js";
import type { GatewayStore } from "../../store/gateway/tables.js";
import type { Page } from "../admin-pages.js";
import { callPage, jsonPage } from "./call-pages.js";
import { staticFile } from "./files.js";
import { History } from "./history.js";
import { Peers } from "./peers.js";
import { routeViews } from "./route-views.js";
import type { OthersBuckets } from "./series.js";
import { SharedRead } from "./shared-read.js";
import { SpendReader } from "./spend-reader.js";
import type { DashboardState, RangeName, SpendView } from "./state.js";
import { alertViews, type GatewayStatus, statusOf } from "./status.js";
import { targetViews } from "./target-views.js";

const STATE_PATH = /^\/dashboard\/state(?:\/(1m|5m|1h|24h))?$/;
const ALERTS_SHOWN = 8;
const TARGETS_SHOWN = 20;
const ROUTES_SHOWN = 20;

export interface DashboardParts {
  readonly instance: Instance;
  readonly store: GatewayStore;
  readonly callLog: CallLogWriter;
  gateway(): { readonly open: number; readonly waiting: number; readonly hasKeys: boolean };
}

/** The dashboard's pages and data. Until somebody looks, it only counts, and shares its counts once a second. */
export class Dashboard {
  readonly #parts: DashboardParts;
  readonly #history = new History();
  readonly #peers: Peers;
  readonly #spendReader = new SpendReader();
  readonly #spend: SharedRead<SpendView>;
  readonly #others = new Map<RangeName, SharedRead<Others>>();
  readonly #startedAt = Date.now();
  #hasCalls = false;

  constructor(parts: DashboardParts) {
    const { engine } = parts.instance;
    this.#parts = parts;
    this.#peers = new Peers(parts.store.notes, this.#history, () => this.#status());
    this.#spend = new SharedRead(() => this.#spendReader.read(engine.ledger));
    engine.events.on("attempt", (attempt) => this.#history.addAttempt(attempt, Date.now()));
  }

  add(call: LoggedCall): void {
    this.#hasCalls = true;
    this.#history.addCall(call, Date.now());
  }

  async get(pathname: string, query: URLSearchParams): Promise<Page | undefined> {
    if (pathname === "/dashboard/calls") return callPage(this.#parts.store.log, this.#parts.callLog, query);
    const match = STATE_PATH.exec(pathname);
    return match ? jsonPage(await this.#state((match[1] ?? "5m") as RangeName)) : staticFile(pathname);
  }

  close(): Promise<void> {
    this.#spendReader.close();
    return this.#peers.close();
  }

  #status(): GatewayStatus {
    const { instance, callLog, gateway } = this.#parts;
    const { open, waiting } = gateway();
    return statusOf(instance, this.#history, {
      open,
      waiting,
      unlogged: callLog.dropped,
      isLogBehind: !!callLog.failure,
    });
  }

  #readOthers(range: RangeName): Promise<Others | null> {
    const read = async () => {
      const at = Date.now();
      const [statuses, lastMinute, chosen, hasCalls] = await Promise.all([
        this.#peers.statuses(at),
        this.#peers.buckets("1m", at),
        this.#peers.buckets(range, at),
        this.#hasCalls || this.#parts.store.log.kinds(scopeOf()).then((kinds) => kinds.length > 0),
      ]);
      this.#hasCalls ||= hasCalls;
      return { statuses, lastMinute, chosen };
    };
    if (!this.#others.has(range)) this.#others.set(range, new SharedRead(read));
    return (this.#others.get(range) as SharedRead<Others>).get();
  }

  async #state(range: RangeName): Promise<DashboardState> {
    const [spend, others] = await Promise.all([this.#spend.get(), this.#readOthers(range)]);
    const { instance, gateway } = this.#parts;
    const { routes, entries } = instance.engine.routes;
    const now = Date.now();
    const statuses = [this.#status(), ...(others?.statuses ?? [])];
    const lastMinute = this.#history.series["1m"].read(now, others?.lastMinute);
    const chosen = this.#history.series[range].read(now, others?.chosen);
    const configured = new Set(entries.map(({ name }) => name));
    const targets = targetViews(
      statuses.flatMap((status) => status.targets),
      lastMinute,
      chosen,
      configured,
    );
    const alerts = alertViews(statuses, targets);
    return {
      now,
      startedAt: this.#startedAt,
      hasKeys: gateway().hasKeys,
      hasCalls: this.#hasCalls,
      isAlone: others === null,
      gateways: statuses.map(({ name, open, waiting, unlogged, isLogBehind }) => ({
        name,
        open,
        waiting,
        unlogged,
        isLogBehind,
      })),
      routes: routeViews(
        routes,
        statuses.flatMap(({ backups }) => backups),
      ).slice(0, ROUTES_SHOWN),
      routeCount: routes.length,
      lastMinute: lastMinute.period.total,
      period: chosen.period,
      targets: targets.slice(0, TARGETS_SHOWN),
      targetCount: targets.length,
      statsWindowMs: instance.stats.windowMs,
      alerts: alerts.slice(0, ALERTS_SHOWN),
      alertCount: alerts.length + Math.max(...statuses.map(({ alertsLeftOut }) => alertsLeftOut)),
      spend,
    };
  }
}

/** What the store has from other gateways, past and present. */
interface Others {
  readonly statuses: readonly GatewayStatus[];
  readonly lastMinute: OthersBuckets;
  readonly chosen: OthersBuckets;
}
