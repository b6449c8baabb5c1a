import { BEAT_MS, ringNearTimers } from "./timers.js";

/** Counted in beats and not in time, so that a spell in which nothing ran counts against nobody. */
const MISSED_BEATS = 8;

const open = new Set<OpenRequest>();
let beats = 0;
let beatAt = -Infinity;

/**
 * The Workers request in which this was made, for work that other requests take part in. Only that request may touch
 * its sockets and bodies. The runtime cancels it without notice, and also if it only waits for another.
 */
export class OpenRequest {
  readonly #onCancelled: (() => void) | undefined;
  readonly #tasks: (() => void)[] = [];
  #wake: (() => void) | undefined;
  #release: (() => void) | undefined;
  #lastBeat = beats;
  #isCancelled = false;

  /** `onCancelled` runs in some other request, which noticed that this one had stopped. */
  constructor(onCancelled?: () => void) {
    this.#onCancelled = onCancelled;
    open.add(this);
    this.#listen();
    this.#beat();
  }

  /** Runs `task` in this request, after those before it. Once the request is cancelled, it runs here and now. */
  run(task: () => void): void {
    this.#tasks.push(task);
    if (this.#isCancelled) this.#runTasks();
    else this.#wake?.();
  }

  /** Asks the runtime to let the request go on until `close`, though its response has ended. It allows 30 s. */
  outliveResponse(): this {
    const workers = globalThis.process?.getBuiltinModule?.("cloudflare:workers") as WorkersModule | undefined;
    workers?.waitUntil(new Promise<void>((resolve) => (this.#release = resolve)));
    return this;
  }

  /** Takes effect after the tasks that are waiting. */
  close(): void {
    this.run(() => {
      open.delete(this);
      this.#release?.();
      // The timers that this request was to ring may be about to die with it.
      const [heir] = open;
      heir?.run(() => ringNearTimers(performance.now()));
    });
  }

  /** A promise goes on in the request that made it, whichever resolves it. */
  #listen(): void {
    void new Promise<void>((resolve) => (this.#wake = resolve)).then(() => {
      this.#listen();
      this.#runTasks();
    });
  }

  #runTasks(): void {
    for (let task = this.#tasks.shift(); task; task = this.#tasks.shift()) {
      try {
        task();
      } catch (error) {
        // What belonged to a cancelled request can no longer be touched, and need not be.
        if (!this.#isCancelled) console.error(error);
      }
    }
  }

  readonly #beat = (): void => {
    if (!open.has(this)) return;
    setTimeout(this.#beat, BEAT_MS);
    const now = performance.now();
    if (now - beatAt >= 0.9 * BEAT_MS) {
      beats++;
      beatAt = now;
      ringNearTimers(now);
      queueMicrotask(OpenRequest.#endCancelled);
    }
    this.#lastBeat = beats;
  };

  /** Newest first, so that those who wait have left before a slot comes free. */
  static #endCancelled(): void {
    for (const request of [...open].reverse()) {
      if (beats - request.#lastBeat <= MISSED_BEATS) continue;
      open.delete(request);
      request.#isCancelled = true;
      request.#onCancelled?.();
      request.#runTasks();
    }
  }
}

interface WorkersModule {
  waitUntil(work: Promise<unknown>): void;
}
