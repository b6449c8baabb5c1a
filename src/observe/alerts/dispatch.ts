import type { AlertSettings } from "../../config/defaults.js";
import { createTransport } from "../../transport/index.js";
import type { Clock } from "../../util/clock.js";
import { withTimeLimit } from "../../util/time-limit.js";
import type { Alert } from "./alert.js";
import { Courier, type Retrying } from "./courier.js";
import { sinksFor } from "./sinks.js";

/** How long `flush`, or a script that has finished, waits for a sink that does not take an alert. */
const PATIENCE_MS = 5000;

/** Hands alerts to a courier for each sink. */
export class Dispatch {
  readonly #clock: Clock;
  readonly #newRetrying: () => Retrying;
  readonly #transport = createTransport(undefined);
  readonly #closing = new AbortController();
  #couriers = new Map<string, Courier>();

  constructor(clock: Clock, newRetrying: () => Retrying) {
    this.#clock = clock;
    this.#newRetrying = newRetrying;
  }

  get hasSinks(): boolean {
    return this.#couriers.size > 0;
  }

  /** A sink that stays keeps its courier, and so the order of its alerts. */
  configure(settings: AlertSettings): void {
    this.#couriers = new Map(
      sinksFor(settings).map((sink) => [
        sink.id,
        this.#couriers.get(sink.id) ?? new Courier(sink, this.#transport, this.#newRetrying(), this.#closing.signal),
      ]),
    );
  }

  send(alert: Alert, isShared: boolean): void {
    for (const courier of this.#couriers.values()) courier.deliver(alert, isShared);
    // Retries keep no process alive, but this wait does.
    void this.flush();
  }

  async flush(): Promise<void> {
    const delivered = Promise.all([...this.#couriers.values()].map(({ idle }) => idle));
    await withTimeLimit(delivered, PATIENCE_MS, this.#clock);
  }

  /** Gives up on what has not been delivered. */
  async close(): Promise<void> {
    this.#closing.abort(new Error("Stormjib was closed first"));
    await this.#transport.close();
  }
}
