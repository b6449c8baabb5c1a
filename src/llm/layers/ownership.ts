import { idsInAnswer } from "../../apis/state/stored-state.js";
import type { PlainError } from "../../apis/wire-api.js";
import type { HttpHead } from "../../transport/transport.js";
import { decode } from "../../util/bytes.js";
import { ForwardingResponder, type Responder } from "../delivery/responder.js";
import type { CallHandle, Handler, Layer } from "../handler.js";
import type { Inference, LlmRequest } from "../request.js";

export interface OwnershipParts {
  readonly owners: {
    claim(id: string, tenant: string): void;
    isAnyForeign(ids: readonly string[], tenant: string): Promise<boolean>;
  };
  refuse(request: LlmRequest, error: PlainError, responder: Responder): CallHandle;
}

/** Far more than a conversation that fits in any model's context refers to. */
const MOST_IDS = 5000;
const TOO_MANY: PlainError = {
  status: 400,
  code: "bad_request",
  message: `The request refers to more than ${MOST_IDS} stored items.`,
};
const UNKNOWN_OWNER: PlainError = {
  status: 503,
  code: "store_unavailable",
  message: "The request refers to something stored, and the store that says whose that is cannot be reached.",
};

/** What one tenant's call has left at a provider does not exist for another, although they share its account. */
export const ownershipLayer =
  ({ owners, refuse }: OwnershipParts): Layer =>
  (next) =>
  (request, responder) => {
    const { inference, controls } = request;
    const state = inference?.api.storedState;
    if (!inference || !state) return next(request, responder);
    const claim = (id: string) => owners.claim(id, controls.tenant);
    const start = () => next(request, state.mayMake(inference.body) ? new IdWatcher(responder, claim) : responder);
    const used = state.usedBy(inference.body);
    if (used.length === 0) return start();
    if (used.length > MOST_IDS) return refuse(request, TOO_MANY, responder);
    return new DeferredCall(
      owners.isAnyForeign(used, controls.tenant).then(
        (isForeign) => (isForeign ? refuse(request, notFound(inference), responder) : start()),
        () => refuse(request, UNKNOWN_OWNER, responder),
      ),
      responder,
    );
  };

function notFound({ api, body }: Inference): PlainError {
  const message = "The response, thread or container that this request refers to was not found.";
  return { status: 404, code: "not_found", ...api.replayRequest?.(body), message };
}

/** Claims each id before the caller has it. */
class IdWatcher extends ForwardingResponder {
  readonly #claim: (id: string) => void;
  readonly #seen = new Set<string>();

  constructor(next: Responder, claim: (id: string) => void) {
    super(next);
    this.#claim = claim;
  }

  override send(head: HttpHead, body: Uint8Array): void {
    if (head.status < 300) this.#read(body);
    super.send(head, body);
  }

  override write(chunk: Uint8Array): boolean {
    this.#read(chunk);
    return super.write(chunk);
  }

  #read(bytes: Uint8Array): void {
    for (const id of idsInAnswer(decode(bytes))) {
      if (!this.#seen.has(id)) this.#claim(id);
      this.#seen.add(id);
    }
  }
}

/** The handle of a call that has yet to start. */
class DeferredCall implements CallHandle {
  readonly #starting: Promise<unknown>;
  #call: CallHandle | undefined;

  constructor(starting: Promise<ReturnType<Handler>>, responder: Responder) {
    this.#starting = starting.then(
      (call) => (this.#call = call),
      (error) => responder.abandon(error),
    );
  }

  get attemptCount(): number {
    return this.#call?.attemptCount ?? 0;
  }

  get isAttempting(): boolean {
    return this.#call?.isAttempting ?? false;
  }

  resume(): void {
    this.#call?.resume();
  }

  abort(reason: unknown): void {
    if (this.#call) this.#call.abort(reason);
    else void this.#starting.then(() => this.#call?.abort(reason));
  }
}
