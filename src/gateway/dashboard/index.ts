import type { Instance } from "../../instance.js";
import type { Alert } from "../../observe/alerts/alert.js";
import { spendReport } from "../../spend/report.js";
import type { Page } from "../gateway.js";
import { abridge } from "./abridge.js";
import { staticFile } from "./files.js";
import { History } from "./history.js";
import { SpendReader } from "./spend-reader.js";
import type { AlertView, DashboardState, RangeName } from "./state.js";
import { targetViews } from "./target-views.js";

const STATE_PATH = /^\/dashboard\/state(?:\/(1m|5m|1h|24h))?$/;
const ALERTS_SHOWN = 8;
const LONGEST_ALERT = 500;

/** The dashboard's pages and data. It starts no timer, and does nothing but count until somebody looks. */
export class Dashboard {
  readonly #instance: Instance;
  readonly #history = new History();
  readonly #spend: SpendReader;
  readonly #startedAt = Date.now();

  constructor(instance: Instance) {
    const { engine } = instance;
    this.#instance = instance;
    this.#spend = new SpendReader(() => spendReport(engine.ledger));
    engine.events.on("call", (record) => this.#history.add(record));
    // Calls that wait out an outage have no record yet, so only this says why.
    engine.events.on("health", ({ target, reason }) => reason && this.#history.blame(abridge(target), reason));
  }

  async get(pathname: string): Promise<Page | undefined> {
    const match = STATE_PATH.exec(pathname);
    if (!match) return staticFile(pathname);
    return { type: "application/json", body: JSON.stringify(await this.#state((match[1] ?? "5m") as RangeName)) };
  }

  async #state(range: RangeName): Promise<DashboardState> {
    const spend = await this.#spend.read();
    const { engine, alerts } = this.#instance;
    const { series, recent } = this.#history;
    const stats = this.#instance.stats.read();
    const open = withoutRepeats(alerts.open);
    const now = Date.now();
    return {
      now,
      startedAt: this.#startedAt,
      routes: [...engine.routes.names],
      lastMinute: series["1m"].read(now).total,
      period: series[range].read(now),
      targets: targetViews(stats, this.#history, range, now),
      targetCount: Object.keys(stats.targets).length,
      statsWindowMs: stats.windowMs,
      alerts: alertViews(open),
      alertCount: open.length,
      spend,
      calls: recent.read(),
    };
  }
}

/** A budget that is spent has also passed its warning, which then adds nothing. */
function withoutRepeats(open: readonly Alert[]): Alert[] {
  const accountOf = ({ budget, tenant }: Alert) => `${budget}\n${tenant}`;
  const spent = new Set(open.filter(({ name }) => name === "budget_spent").map(accountOf));
  return open.filter((alert) => alert.name !== "budget_warning" || !spent.has(accountOf(alert)));
}

function alertViews(open: readonly Alert[]): AlertView[] {
  return open
    .toSorted((a, b) => Number(b.severity === "critical") - Number(a.severity === "critical"))
    .slice(0, ALERTS_SHOWN)
    .map(({ severity, message, time }) => ({
      severity,
      message: abridge(message, LONGEST_ALERT),
      since: Date.parse(time),
    }));
}
