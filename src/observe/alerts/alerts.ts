import type { AlertSettings } from "../../config/defaults.js";
import type { Sleeper } from "../../core/clock.js";
import { Emitter } from "../../core/emitter.js";
import type { Engine } from "../../llm/engine.js";
import { createTransport } from "../../transport/index.js";
import type { RollingStats } from "../stats/stats.js";
import type { Alert, Finding } from "./alert.js";
import { BudgetWatch } from "./budget-watch.js";
import { Courier, type Retrying } from "./courier.js";
import { rateFindings, targetFindings } from "./health-findings.js";
import { sinksFor } from "./sinks.js";
import { type Change, Tracker } from "./tracker.js";

/** How soon after a call things are looked at, and how often while something may yet fire or resolve. */
const AFTER_CALL_MS = 100;
const LONGEST_TICK_MS = 5000;
/** How long `flush` waits for a sink that does not answer. */
const FLUSH_MS = 5000;
const MOST_REASONS = 1000;

/** Watches an engine, off the path of its calls, and says when something needs a person. */
export class Alerts implements Sleeper {
  readonly events = new Emitter<{ alert: Alert }>();

  readonly #engine: Engine;
  readonly #stats: RollingStats;
  readonly #newRetrying: () => Retrying;
  readonly #tracker = new Tracker();
  readonly #budgets = new BudgetWatch();
  readonly #transport = createTransport(undefined);
  readonly #closing = new AbortController();
  readonly #reasons = new Map<string, string>();
  readonly #open = new Map<string, Alert>();
  #settings!: AlertSettings;
  #couriers: Courier[] = [];
  #budgetFindings: Finding[] = [];
  #looking: Promise<void> = Promise.resolve();
  #isLooking = false;
  #timer: unknown;
  #dueAt = Infinity;

  constructor(engine: Engine, stats: RollingStats, settings: AlertSettings, newRetrying: () => Retrying) {
    this.#engine = engine;
    this.#stats = stats;
    this.#newRetrying = newRetrying;
    this.configure(settings);
    engine.events.on("call", (record) => this.saw(record));
    engine.events.on("health", ({ target, reason }) => {
      if (this.#reasons.size >= MOST_REASONS) this.#reasons.clear();
      if (reason) this.#reasons.set(target, reason);
      this.#lookIn(AFTER_CALL_MS);
    });
  }

  /** Those that are firing. */
  get open(): Alert[] {
    return [...this.#open.values()];
  }

  get #isHeard(): boolean {
    return !this.#closing.signal.aborted && (this.#couriers.length > 0 || this.events.wants("alert"));
  }

  configure(settings: AlertSettings): void {
    this.#settings = settings;
    this.#couriers = sinksFor(settings).map(
      (sink) => new Courier(sink, this.#transport, this.#newRetrying(), this.#closing.signal),
    );
  }

  /** Something has been spent, or refused. */
  saw(call: Parameters<BudgetWatch["saw"]>[0]): void {
    if (!this.#isHeard) return;
    this.#budgets.saw(call);
    this.#lookIn(AFTER_CALL_MS);
  }

  wake(): void {
    this.#dueAt = Infinity;
    if (this.#isLooking) this.#lookIn(AFTER_CALL_MS);
    else this.#looking = this.#look();
  }

  /** Looks now, and waits a while for the deliveries. */
  async flush(): Promise<void> {
    if (!this.#isHeard) return;
    const { clock } = this.#engine;
    await this.#looking;
    if (!this.#isLooking) this.#looking = this.#look();
    await this.#looking;
    let timer: unknown;
    const enough = new Promise((wake) => {
      timer = clock.after(FLUSH_MS, { wake: () => wake(undefined) });
    });
    await Promise.race([Promise.all(this.#couriers.map(({ idle }) => idle)), enough]);
    clock.cancel(timer);
  }

  async close(): Promise<void> {
    await this.flush();
    this.#closing.abort(new Error("Stormjib was closed first"));
    if (this.#dueAt !== Infinity) this.#engine.clock.cancel(this.#timer);
    await this.#transport.close();
  }

  async #look(): Promise<void> {
    const { clock, gates, ledger } = this.#engine;
    const settings = this.#settings;
    this.#isLooking = true;
    // While the store is down, budget alerts stay as they were.
    this.#budgetFindings = await this.#budgets.findings(ledger, settings.budgetShare).catch(() => this.#budgetFindings);
    const now = clock.now();
    const rates = this.#stats.overall();
    const findings = [
      ...rateFindings(rates, settings),
      ...targetFindings(gates.snapshot(), this.#reasons, settings, now),
      ...this.#budgetFindings,
    ];
    for (const change of this.#tracker.update(findings, now)) await this.#announce(change);
    this.#isLooking = false;
    if (!this.#tracker.isQuiet || rates.count > 0) this.#lookIn(Math.min(settings.windowMs / 20, LONGEST_TICK_MS));
  }

  async #announce({ finding, status }: Change): Promise<void> {
    const { isPast: _past, fireAfterMs: _fire, resolveAfterMs: _resolve, sharedForMs, ...facts } = finding;
    const message = status === "firing" ? facts.message : `Resolved: ${facts.message}`;
    const alert: Alert = { ...facts, status, message, time: new Date().toISOString() };
    if (status === "firing") this.#open.set(alert.key, alert);
    else this.#open.delete(alert.key);
    if (
      sharedForMs !== undefined &&
      (await this.#engine.fleet?.isFirst(`${alert.key} ${status}`, sharedForMs)) === false
    )
      return;
    for (const courier of this.#couriers) courier.deliver(alert);
    this.events.emit("alert", alert);
  }

  #lookIn(ms: number): void {
    const { clock } = this.#engine;
    const at = clock.now() + ms;
    if (at >= this.#dueAt || !this.#isHeard) return;
    if (this.#dueAt !== Infinity) clock.cancel(this.#timer);
    this.#dueAt = at;
    this.#timer = clock.after(ms, this);
    // The look after a call is worth a moment of a finished script's time. Watching for ever after is not.
    if (ms !== AFTER_CALL_MS) (this.#timer as { unref?(): void }).unref?.();
  }
}
