import { alertSettings } from "./config/defaults.js";
import type { StormjibOptions } from "./config/options.js";
import { type Config, optionsSchema } from "./config/schema.js";
import { validate } from "./config/validate.js";
import { type Clock, systemClock } from "./core/clock.js";
import { Engine } from "./llm/engine.js";
import { Alerts } from "./observe/alerts/alerts.js";
import type { Retrying } from "./observe/alerts/courier.js";
import { withNoTrace } from "./observe/otel/incoming.js";
import { observeEngine } from "./observe/otel/index.js";
import { RollingStats } from "./observe/stats/stats.js";
import { policyOn } from "./policy/policy.js";

/** An alert is worth several minutes of trying, and a repeat of one does no harm. */
const ALERT_DELIVERY = {
  name: "alert",
  retry: { maxAttempts: 20, maxBilled: 20, maxDelay: "30s", maxWait: "5m" },
  timeouts: { attempt: "10s" },
};

function alertRetrying(clock: Clock): Retrying {
  const { run } = policyOn(clock, ALERT_DELIVERY);
  return (send, options) => withNoTrace(() => run(send, options));
}

/** An engine with all that watches it: what every door is put in front of. */
export class Instance {
  readonly engine: Engine;
  readonly stats: RollingStats;
  readonly alerts: Alerts;
  #stopTelemetry: () => void;

  constructor(options: StormjibOptions | Config, clock: Clock = systemClock) {
    const config = validate(optionsSchema, options);
    const settings = alertSettings(config.alerts);
    this.engine = new Engine(config, clock);
    this.stats = new RollingStats(this.engine, settings.windowMs);
    this.alerts = new Alerts(this.engine, this.stats, settings, () => alertRetrying(clock));
    this.#stopTelemetry = observeEngine(this.engine, config);
  }

  /** Health, limits, spend and open alerts stay. If it throws, nothing has changed. */
  reconfigure(options: StormjibOptions): void {
    const config = validate(optionsSchema, options);
    this.engine.reconfigure(config);
    this.alerts.configure(alertSettings(config.alerts));
    this.#stopTelemetry();
    this.#stopTelemetry = observeEngine(this.engine, config);
  }

  async flush(): Promise<void> {
    // So that a charge made a moment ago, which waits for the same, is not missed.
    await this.engine.loading;
    await Promise.all([this.engine.ledger.store.flush(), this.alerts.flush()]);
  }

  async close(): Promise<void> {
    await this.alerts.close();
    await this.engine.close();
    this.#stopTelemetry();
  }
}
