import type { Listener } from "../../batch/progress.js";
import type { Run } from "../../batch/run/run.js";
import { counted } from "../counts.js";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
/** Under `npx`, one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const DUPLICATE_SIGNAL_MS = 50;

/** The first signal lets calls in flight finish, and the second cancels them. */
export class Interrupts {
  readonly #listener: Listener;
  #run: Run | undefined;
  #firstAt: number | undefined;

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  /** Until this is called nothing has been sent, and a signal simply ends the process. */
  watch(run: Run): void {
    this.#run = run;
    for (const signal of SIGNALS) process.on(signal, this.#onSignal);
  }

  close(): void {
    for (const signal of SIGNALS) process.off(signal, this.#onSignal);
  }

  readonly #onSignal = (): void => {
    const run = this.#run as Run;
    if (this.#firstAt === undefined) {
      run.stop({ code: "interrupted", message: "interrupted." });
      this.#listener.notice(`Waiting for ${counted(run.inFlight, "call")} in flight. Ctrl-C again stops at once.`);
      this.#firstAt = performance.now();
    } else if (performance.now() - this.#firstAt > DUPLICATE_SIGNAL_MS) {
      this.close();
      run.abandon();
    }
  };
}
