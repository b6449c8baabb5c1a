import type { RunControl } from "../../batch/batch.js";
import type { Listener } from "../../batch/progress.js";
import { counted } from "../counts.js";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
/** Under `npx`, one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const DUPLICATE_SIGNAL_MS = 50;

/** The first signal lets calls in flight finish, and the second cancels them. */
export class Interrupts {
  readonly #listener: Listener;
  #control: RunControl | undefined;
  #firstAt: number | undefined;

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  /** Until this is called nothing has been sent, and a signal simply ends the process. */
  watch(control: RunControl): void {
    this.#control = control;
    for (const signal of SIGNALS) process.on(signal, this.#onSignal);
  }

  close(): void {
    for (const signal of SIGNALS) process.off(signal, this.#onSignal);
  }

  readonly #onSignal = (): void => {
    const { stop, live } = this.#control as RunControl;
    if (this.#firstAt === undefined) {
      stop.request({ code: "interrupted", message: "interrupted." });
      const what = live.inFlight > 0 ? `Waiting for ${counted(live.inFlight, "call")} in flight` : "Stopping";
      this.#listener.notice(`${what}. Ctrl-C again stops at once.`);
      this.#firstAt = performance.now();
    } else if (performance.now() - this.#firstAt > DUPLICATE_SIGNAL_MS) {
      this.close();
      live.abandon();
    }
  };
}
