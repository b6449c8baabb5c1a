import type { AlertSettings } from "../../config/defaults.js";
import type { Engine } from "../../llm/engine.js";
import type { Budget } from "../../spend/budgets.js";
import type { Sleeper } from "../../util/clock.js";
import { Emitter } from "../../util/emitter.js";
import type { RollingStats } from "../stats/stats.js";
import type { Alert, Finding } from "./alert.js";
import { inBackground } from "./background-clock.js";
import { backupFindings } from "./backup-findings.js";
import { BudgetWatch } from "./budget-watch.js";
import { configFinding } from "./config-finding.js";
import type { Retrying } from "./courier.js";
import { Dispatch } from "./dispatch.js";
import { priceFindings } from "./price-findings.js";
import { rateFindings } from "./rate-findings.js";
import { sourceName } from "./source.js";
import { TargetWatch } from "./target-watch.js";
import { type Change, Tracker } from "./tracker.js";

/** How soon after a call things are looked at, and how often while something may yet fire or resolve. */
const AFTER_CALL_MS = 100;
const LONGEST_TICK_MS = 5000;

/** Watches an engine, off the path of its calls, and says when something needs a person. */
export class Alerts implements Sleeper {
  readonly events = new Emitter<{ alert: Alert }>();

  readonly #engine: Engine;
  readonly #stats: RollingStats;
  readonly #dispatch: Dispatch;
  readonly #tracker = new Tracker();
  readonly #budgets = new BudgetWatch();
  readonly #targets = new TargetWatch();
  readonly #open = new Map<string, Alert>();
  #settings!: AlertSettings;
  #budgetFindings: Finding[] = [];
  #configFindings: Finding[] = [];
  #looking: Promise<void> = Promise.resolve();
  #isLooking = false;
  #isClosed = false;
  #nextLook: "soon" | "later" | undefined;
  #timer: unknown;

  constructor(engine: Engine, stats: RollingStats, settings: AlertSettings, newRetrying: () => Retrying) {
    this.#engine = engine;
    this.#stats = stats;
    this.#dispatch = new Dispatch(engine.clock, newRetrying);
    this.configure(settings);
    engine.events.on("call", (record) => this.saw(record));
    engine.events.on("health", (event) => {
      this.#targets.saw(event);
      this.#lookSoon();
    });
  }

  /** Those that are firing, each with its latest figures. */
  get open(): Alert[] {
    return [...this.#open.values()].map((alert) => {
      const { message, value } = this.#tracker.latest(alert.key) ?? alert;
      return { ...alert, message, value };
    });
  }

  get #hasAudience(): boolean {
    return !this.#isClosed && (this.#dispatch.hasSinks || this.events.wants("alert"));
  }

  /** After the engine has been given the same configuration. */
  configure(settings: AlertSettings): void {
    this.#settings = settings;
    this.#dispatch.configure(settings);
    this.#targets.configure(this.#engine.routes.entries.map(({ name }) => name));
  }

  /** For a budget that is not kept in the store, so that no other process shares it. Its alerts name the `owner`. */
  assign(budget: Budget, owner: string): void {
    this.#budgets.owners.set(budget, owner);
  }

  /** Something has been spent, or refused. */
  saw(call: Parameters<BudgetWatch["saw"]>[0]): void {
    if (!this.#hasAudience) return;
    this.#budgets.saw(call);
    this.#lookSoon();
  }

  /** Says why the configuration file was refused, or that nothing is wrong with it. */
  sawConfig(problem: string | undefined): void {
    this.#configFindings = problem === undefined ? [] : [configFinding(problem)];
    this.#lookSoon();
  }

  /** For a server that is stopping: nobody else would resolve the alerts that it raised about itself. */
  async resolveOwn(): Promise<void> {
    await this.flush();
    this.#isClosed = true;
    await this.#looking;
    for (const { finding, status } of this.#tracker.resolveOwn())
      await this.#announce({ finding: { ...finding, message: `${finding.message} Its process has stopped.` }, status });
    await this.#dispatch.flush();
  }

  wake(): void {
    this.#nextLook = undefined;
    if (this.#isClosed) return;
    if (this.#isLooking) this.#lookSoon();
    else this.#looking = this.#look();
  }

  /** Looks now, and waits a while for the deliveries. */
  async flush(): Promise<void> {
    if (!this.#hasAudience) return;
    await this.#looking;
    if (!this.#isLooking) this.#looking = this.#look();
    await this.#looking;
    await this.#dispatch.flush();
  }

  async close(): Promise<void> {
    await this.flush();
    this.#isClosed = true;
    if (this.#nextLook) this.#engine.clock.cancel(this.#timer);
    await this.#dispatch.close();
  }

  async #look(): Promise<void> {
    const { clock, gates, ledger, backups } = this.#engine;
    const settings = this.#settings;
    this.#isLooking = true;
    // While the store is down, budget alerts stay as they were.
    this.#budgetFindings = await this.#budgets.findings(ledger, settings.budgetShare).catch(() => this.#budgetFindings);
    const now = clock.now();
    const rates = this.#stats.overall();
    const findings = [
      ...rateFindings(rates, settings),
      ...this.#targets.findings(gates.snapshot(), settings, now),
      ...backupFindings(backups.read(settings.windowMs)),
      ...this.#budgetFindings,
      ...priceFindings(ledger.prices),
      ...this.#configFindings,
    ];
    for (const change of this.#tracker.update(findings, now)) await this.#announce(change);
    this.#isLooking = false;
    if (!this.#tracker.isQuiet || rates.count > 0) this.#lookLater();
  }

  async #announce({ finding, status }: Change): Promise<void> {
    const { isPast: _past, fireAfterMs: _fire, resolveAfterMs: _resolve, sharedForMs, ...facts } = finding;
    const message = status === "firing" ? facts.message : `Resolved: ${facts.message}`;
    const alert: Alert = { ...facts, status, message, source: sourceName(), time: new Date().toISOString() };
    if (status === "firing") this.#open.set(alert.key, alert);
    else this.#open.delete(alert.key);
    const isShared = sharedForMs !== undefined;
    if (isShared && (await this.#engine.fleet?.isNews(alert.key, status, sharedForMs)) === false) return;
    this.#dispatch.send(alert, isShared);
    this.events.emit("alert", alert);
  }

  /** This timer keeps the process alive, so that a script's last call can still raise an alert. */
  #lookSoon(): void {
    if (this.#nextLook === "soon" || !this.#hasAudience) return;
    const { clock } = this.#engine;
    if (this.#nextLook) clock.cancel(this.#timer);
    this.#nextLook = "soon";
    this.#timer = clock.after(AFTER_CALL_MS, this);
  }

  /** This timer repeats, so it must not keep the process alive. */
  #lookLater(): void {
    if (this.#nextLook || !this.#hasAudience) return;
    this.#nextLook = "later";
    this.#timer = inBackground(this.#engine.clock).after(Math.min(this.#settings.windowMs / 20, LONGEST_TICK_MS), this);
  }
}
