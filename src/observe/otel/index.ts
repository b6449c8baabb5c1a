import type { Attributes } from "@opentelemetry/api";
import type { Config } from "../../config/schema.js";
import type { Engine } from "../../llm/engine.js";
import { TRANSCRIPT } from "../../llm/layers/transcript.js";
import type { CallRecord } from "../../llm/record/records.js";
import { writeCallSpans } from "./call-spans.js";
import { contentAttributes } from "./content.js";
import { wantsContent, wantsLatest } from "./conventions.js";
import { engineMetrics } from "./metrics/engine-metrics.js";
import { Metered } from "./metrics/meter.js";
import { configuredSecrets } from "./redaction.js";
import { currentTracer, harmlessly, hasSdk } from "./sdk.js";

/** Reports an engine's calls to whatever OpenTelemetry SDK is registered, now or later. */
export class EngineTelemetry {
  readonly #events: Engine["events"];
  readonly #isLatest = wantsLatest();
  readonly #metered: Metered<(record: CallRecord) => void>;
  readonly #stops: (() => void)[];
  /** A call's transcript comes just before its record, and only if content was being captured when it began. */
  readonly #contents = new WeakMap<CallRecord, () => Attributes>();
  #stopCapturing: (() => void) | undefined;

  constructor(engine: Engine, config: Config) {
    this.#events = engine.events;
    this.#metered = new Metered((instruments) => engineMetrics(instruments, engine, this.#isLatest));
    const joinMeter = () => harmlessly(() => this.#metered.join());
    joinMeter();
    this.#stops = [
      engine.events.on("call", (record) => this.#report(record)),
      // In an outage no call may end for a minute, which is just when the gauges are wanted.
      engine.events.on("health", joinMeter),
    ];
    this.configure(config);
  }

  configure(config: Config): void {
    this.#stopCapturing?.();
    this.#stopCapturing = undefined;
    if (!(config.telemetry?.captureContent ?? wantsContent())) return;
    const secrets = configuredSecrets(config);
    this.#stopCapturing = this.#events.on(TRANSCRIPT, (transcript) => {
      if (hasSdk()) this.#contents.set(transcript.record, () => contentAttributes(transcript, secrets));
    });
  }

  /** Reads the gauges one last time, for the SDK's next collection. The store must still be open. */
  async freezeGauges(): Promise<void> {
    await harmlessly(() => this.#metered.freezeGauges());
  }

  stop(): void {
    for (const stop of this.#stops) stop();
    this.#stopCapturing?.();
  }

  #report(record: CallRecord): void {
    if (!hasSdk()) return;
    const content = this.#stopCapturing && this.#contents.get(record);
    // A record may be kept for long, and must not keep its prompt with it.
    if (content) this.#contents.delete(record);
    harmlessly(() => this.#metered.join()?.(record));
    harmlessly(() => {
      const tracer = currentTracer();
      if (tracer) writeCallSpans(tracer, record, this.#isLatest, content);
    });
  }
}
