import { ForwardingResponder, type Responder } from "../llm/delivery/responder.js";
import type { CallRecord } from "../llm/record/records.js";
import type { HttpHead } from "../transport/transport.js";
import type { OpenRequest } from "../util/workers/open-request.js";

/** On Workers a call may be ended from another request, and its `Response` must still be made and fed in its own. */
export class RequestResponder extends ForwardingResponder {
  readonly #request: OpenRequest;
  /** As of the chunk before. */
  #hasRoom = true;

  constructor(next: Responder, request: OpenRequest) {
    super(next);
    this.#request = request;
  }

  override send(head: HttpHead, body: Uint8Array): void {
    this.#run(() => super.send(head, body));
  }

  override open(head: HttpHead): void {
    this.#run(() => super.open(head));
  }

  override write(chunk: Uint8Array): boolean {
    this.#run(() => (this.#hasRoom = super.write(chunk)));
    return this.#hasRoom;
  }

  override end(): void {
    this.#run(() => super.end());
  }

  override fail(error: Error): void {
    this.#run(() => super.fail(error));
  }

  override abandon(reason: unknown): void {
    this.#run(() => super.abandon(reason));
  }

  override finish(record: CallRecord): void {
    this.#run(() => super.finish(record));
    this.#request.close();
  }

  /** What throws here is past the engine's own guard, and must not leave the caller waiting. */
  #run(step: () => void): void {
    this.#request.run(() => {
      try {
        step();
      } catch (error) {
        super.abandon(error);
      }
    });
  }
}
