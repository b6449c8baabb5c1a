/** Why a run ended with lines still to do. */
export interface EarlyEnd {
  /** `interrupted`, `outage`, `cannot_read`, `cannot_write`, or the reason of a fatal failure, such as `bad_key`. */
  readonly code: string;
  readonly message: string;
}

/** By which any part of a run tells the others to send nothing more. The first reason stands. */
export class Stop {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;

  get reason(): EarlyEnd | undefined {
    return this.signal.reason;
  }

  request(reason: EarlyEnd): void {
    this.#controller.abort(reason);
  }
}
