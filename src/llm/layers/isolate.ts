import type { HttpHead } from "../../transport/transport.js";
import { ForwardingResponder } from "../delivery/responder.js";
import type { CallHandle, Layer } from "../handler.js";
import type { CallRecord } from "../record/records.js";

/** Keeps what a responder throws out of the engine. Its call is ended and recorded as failed, and no other is harmed. */
export const isolateLayer: Layer = (next) => (request, responder) => {
  const isolated = new IsolatedResponder(responder);
  isolated.call = next(request, isolated);
  return isolated.call;
};

class IsolatedResponder extends ForwardingResponder {
  call: CallHandle | undefined;
  #hasThrown = false;

  override send(head: HttpHead, body: Uint8Array): void {
    this.#try(() => super.send(head, body));
  }

  override open(head: HttpHead): void {
    this.#try(() => super.open(head));
  }

  override write(chunk: Uint8Array): boolean {
    return this.#try(() => super.write(chunk)) ?? true;
  }

  override end(): void {
    this.#try(() => super.end());
  }

  override fail(error: Error): void {
    this.#try(() => super.fail(error));
  }

  override abandon(reason: unknown): void {
    this.#try(() => super.abandon(reason));
  }

  override finish(record: CallRecord): void {
    ignoringErrors(() =>
      super.finish(this.#hasThrown ? { ...record, outcome: "failed", reason: "internal_error" } : record),
    );
  }

  #try<Result>(step: () => Result): Result | undefined {
    if (this.#hasThrown) return undefined;
    try {
      return step();
    } catch (error) {
      this.#hasThrown = true;
      ignoringErrors(() => super.abandon(error));
      // Not now, in the middle of the engine's own step.
      queueMicrotask(() => this.call?.abort(error));
      return undefined;
    }
  }
}

/** For the last things that a responder is told: nobody is left to hear that they failed. */
function ignoringErrors(step: () => void): void {
  try {
    step();
  } catch {}
}
