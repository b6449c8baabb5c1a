import { alertSettings } from "./config/defaults.js";
import type { StormjibOptions } from "./config/options.js";
import { type Config, optionsSchema } from "./config/schema.js";
import { validate } from "./config/validate.js";
import { Engine } from "./llm/engine.js";
import { Alerts } from "./observe/alerts/alerts.js";
import { inBackground } from "./observe/alerts/background-clock.js";
import type { Retrying } from "./observe/alerts/courier.js";
import { withNoSpans, withNoTrace } from "./observe/otel/incoming.js";
import { EngineTelemetry } from "./observe/otel/index.js";
import { RollingStats } from "./observe/stats/stats.js";
import { policyOn } from "./policy/policy.js";
import { type Clock, systemClock } from "./util/clock.js";
import { toCompletion } from "./util/scope.js";

/** An alert is worth several minutes of trying, and a repeat of one does no harm. */
const ALERT_DELIVERY = {
  name: "alert",
  retry: { maxAttempts: 100, maxBilled: 100, maxDelay: "30s", maxWait: "5m" },
  timeouts: { attempt: "10s", call: "5m" },
  // A breaker's quick probes would use up the attempts.
  breaker: { failures: Infinity },
};

export function alertRetrying(clock: Clock): Retrying {
  const { run } = policyOn(inBackground(clock), ALERT_DELIVERY);
  return (send, options) =>
    toCompletion(withNoTrace(() => run((attempt) => withNoSpans(() => send(attempt)), options)));
}

/** An engine with all that watches it: what every door is put in front of. */
export class Instance {
  readonly engine: Engine;
  readonly stats: RollingStats;
  readonly alerts: Alerts;
  readonly #telemetry: EngineTelemetry;

  constructor(options: StormjibOptions | Config, clock: Clock = systemClock) {
    const config = validate(optionsSchema, options);
    this.engine = new Engine(config, clock);
    const settings = alertSettings(config.alerts);
    this.stats = new RollingStats(this.engine, settings.windowMs);
    this.alerts = new Alerts(this.engine, this.stats, settings, () => alertRetrying(clock));
    this.#telemetry = new EngineTelemetry(this.engine, config);
  }

  /** Health, limits, spend and open alerts stay. If it throws, nothing has changed. */
  reconfigure(options: StormjibOptions): void {
    const config = validate(optionsSchema, options);
    this.engine.reconfigure(config);
    const settings = alertSettings(config.alerts);
    this.stats.setWindow(settings.windowMs);
    this.alerts.configure(settings);
    this.#telemetry.configure(config);
  }

  async flush(): Promise<void> {
    // A charge made a moment ago may still be waiting for the prices.
    await this.engine.loading;
    await toCompletion(Promise.all([this.engine.ledger.store.flush(), this.engine.cache.flush(), this.alerts.flush()]));
  }

  async close(): Promise<void> {
    await toCompletion(Promise.all([this.alerts.close(), this.#telemetry.freezeGauges()]));
    await this.engine.close();
    this.#telemetry.stop();
  }
}
