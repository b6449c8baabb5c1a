import { CREDENTIAL_HEADERS } from "../../apis/index.js";
import type { HttpHead } from "../../transport/transport.js";
import { ByteQueue, decode } from "../../util/bytes.js";
import type { Responder } from "../delivery/delivery.js";
import type { LlmRequest } from "../request.js";
import type { LlmTarget } from "../routing/target.js";

/** The one event that holds content. It is a symbol so that `jib.on` cannot name it. */
export const TRANSCRIPT = Symbol("transcript");

const MOST_ANSWER_BYTES = 4 * 1024 * 1024;

/** Stands between a call and its door, and keeps a copy of the answer. */
export class Transcript implements Responder {
  readonly request: LlmRequest;
  readonly #targets: readonly LlmTarget[];
  readonly #door: Responder;
  readonly #bytes = new ByteQueue();
  #answerBytes = 0;

  constructor(request: LlmRequest, targets: readonly LlmTarget[], door: Responder) {
    this.request = request;
    this.#targets = targets;
    this.#door = door;
  }

  /** The body as the caller got it, or `undefined` if it was too long to keep. */
  takeAnswer(): string | undefined {
    return this.#answerBytes > MOST_ANSWER_BYTES ? undefined : decode(this.#bytes.take());
  }

  /** The keys that this call came with or was sent with. */
  secrets(): string[] {
    const { credential, http } = this.request;
    const given = CREDENTIAL_HEADERS.map((name) => http.headers[name]);
    const sent = this.#targets.map((target) => target.credential);
    return [credential, ...given, ...sent].filter((secret) => typeof secret === "string");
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
    this.#answerBytes += chunk.length;
    if (this.#answerBytes <= MOST_ANSWER_BYTES) this.#bytes.push(new Uint8Array(chunk));
  }
}
