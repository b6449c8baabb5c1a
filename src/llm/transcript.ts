import type { HttpHead } from "../transport/transport.js";
import { ByteQueue, decode } from "./bytes.js";
import type { Responder } from "./delivery.js";
import type { LlmRequest } from "./request.js";
import type { LlmTarget } from "./router.js";

/** The one event that holds content. It is a symbol so that `jib.on` cannot name it. */
export const TRANSCRIPT = Symbol("transcript");

const MOST_ANSWER_BYTES = 4 * 1024 * 1024;
/** Anything shorter is a placeholder, and would match ordinary words. */
const SHORTEST_SECRET = 8;

/** Stands between a call and its door, and keeps a copy of the answer. */
export class Transcript implements Responder {
  readonly request: LlmRequest;
  readonly #targets: readonly LlmTarget[];
  readonly #door: Responder;
  readonly #bytes = new ByteQueue();

  constructor(request: LlmRequest, targets: readonly LlmTarget[], door: Responder) {
    this.request = request;
    this.#targets = targets;
    this.#door = door;
  }

  /** The body as the caller got it, or its start if it was very long. */
  takeAnswer(): string {
    return decode(this.#bytes.take());
  }

  /** The keys that this call knows of. */
  secrets(): string[] {
    const ours = this.#targets.flatMap(({ credential, stop }) => [
      typeof credential === "string" ? credential : "",
      ...Object.values(stop?.provider.headers ?? {}).map((value) => value.replace(/^Bearer +/i, "")),
    ]);
    return [this.request.credential, ...ours].filter((secret) => secret.length >= SHORTEST_SECRET);
  }

  send(head: HttpHead, body: Uint8Array): void {
    this.#keep(body);
    this.#door.send(head, body);
  }

  open(head: HttpHead): void {
    this.#door.open(head);
  }

  write(chunk: Uint8Array): boolean {
    this.#keep(chunk);
    return this.#door.write(chunk);
  }

  end(): void {
    this.#door.end();
  }

  fail(error: Error): void {
    this.#door.fail(error);
  }

  abandon(reason: unknown): void {
    this.#door.abandon(reason);
  }

  #keep(chunk: Uint8Array): void {
    if (this.#bytes.size + chunk.length <= MOST_ANSWER_BYTES) this.#bytes.push(new Uint8Array(chunk));
  }
}
