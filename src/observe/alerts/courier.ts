import { atExit, cancelAtExit } from "../../store/at-exit.js";
import { describeNetworkError } from "../../transport/network-errors.js";
import type { HttpHead, Transport } from "../../transport/transport.js";
import type { Alert } from "./alert.js";
import type { Sink } from "./sinks.js";

/** Runs a delivery with retries. It is `policy().run`, which lives in a layer above this one. */
export type Retrying = (
  send: (context: { readonly signal: AbortSignal }) => Promise<void>,
  options: { signal: AbortSignal },
) => Promise<void>;

/** Room for as many alerts as can be open at once, and for their resolutions. */
const MOST_UNDELIVERED = 5000;
const canExit = typeof globalThis.process?.prependListener === "function";

/** Takes alerts to one sink, one at a time, so that a resolution never overtakes its alert. */
export class Courier {
  /** Resolves when everything given so far has been delivered or given up. */
  idle: Promise<void> = Promise.resolve();

  readonly #sink: Sink;
  readonly #transport: Transport;
  readonly #retrying: Retrying;
  readonly #signal: AbortSignal;
  #undelivered = 0;

  constructor(sink: Sink, transport: Transport, retrying: Retrying, signal: AbortSignal) {
    this.#sink = sink;
    this.#transport = transport;
    this.#retrying = retrying;
    this.#signal = signal;
  }

  deliver(alert: Alert, isShared: boolean): void {
    if (this.#undelivered >= MOST_UNDELIVERED) {
      this.#lost(`the ${alert.name} alert`, `${MOST_UNDELIVERED} others are waiting`);
      return;
    }
    if (this.#undelivered++ === 0 && canExit) atExit(this.#onExit);
    this.idle = this.idle.then(async () => {
      try {
        const body = JSON.stringify(await this.#sink.payload(alert, isShared));
        await this.#retrying(({ signal }) => this.#post(body, signal), { signal: this.#signal });
      } catch (error) {
        this.#lost(`the ${alert.name} alert`, describeNetworkError(error).replaceAll(this.#sink.url, "its URL"));
      }
      if (--this.#undelivered === 0) cancelAtExit(this.#onExit);
    });
  }

  readonly #onExit = () =>
    this.#lost(this.#undelivered === 1 ? "an alert" : `${this.#undelivered} alerts`, "the process ended first");

  #lost(what: string, cause: string): void {
    console.warn(`stormjib: ${what} could not be sent to alerts.${this.#sink.name}: ${cause}`);
  }

  #post(body: string, signal: AbortSignal): Promise<void> {
    const { origin, pathname, search } = new URL(this.#sink.url);
    const request = {
      method: "POST",
      origin,
      path: pathname + search,
      headers: { "content-type": "application/json" },
      body,
      init: undefined,
    };
    return new Promise((resolve, reject) => {
      const onHead = ({ status, headers }: HttpHead) => {
        exchange.abort();
        // Such a redirect is followed with a GET, whose success says nothing of the alert.
        if (exchange.wasActedOn) reject(Object.assign(new Error("it redirects; give its final URL"), { status: 302 }));
        else if (status < 300) resolve();
        else reject(Object.assign(new Error(`it answered ${status}`), { status, headers }));
      };
      const exchange = this.#transport.exchange(request, { onHead, onData: () => true, onEnd() {}, onError: reject });
      signal.addEventListener("abort", () => exchange.abort());
      exchange.send();
    });
  }
}
