import type { ServerResponse } from "node:http";
import type { Responder } from "../llm/delivery/responder.js";
import type { Engine } from "../llm/engine.js";
import type { Handler } from "../llm/handler.js";
import { ownershipLayer } from "../llm/layers/ownership.js";
import type { CallRecord } from "../llm/record/records.js";
import { LlmRequest } from "../llm/request.js";
import { withIncomingTrace } from "../observe/otel/incoming.js";
import type { Owners } from "../store/gateway/owners.js";
import { repeatsMember } from "../util/json-patch.js";
import type { Grant } from "./grant.js";
import { inbound } from "./inbound.js";
import { modelNotAllowed, REPEATED_MEMBER, type Refusal, refuse, unreadable } from "./refusal.js";
import { NodeResponder } from "./responder.js";

export interface CallDoorParts {
  readonly engine: Engine;
  readonly owners: Owners;
  /** Every request to an API's path ends here, whether or not it was let in. */
  onCall(record: CallRecord, grant: Grant | undefined): void;
}

/** One request, and what has been learned about it so far. */
export interface Exchange {
  readonly response: ServerResponse;
  readonly pathname: string;
  readonly query: string;
  grant?: Grant | undefined;
  /** Once its body has been read. */
  request?: LlmRequest;
  /** The gateway has keys, and none has been accepted for it. */
  isAnonymous: boolean;
}

/** Whose calls they are that come with no good key. They must not pass for any real tenant's. */
const NO_TENANT = "(no key)";
const NO_BODY = new Uint8Array();

/** Gives the engine each request that is for a model: to run, or only to record. */
export class CallDoor {
  readonly #parts: CallDoorParts;
  /** Without keys a tenant is only what a caller says, and there is nothing to keep apart. */
  readonly #handleForKey: Handler;
  readonly #open = new Set<NodeResponder>();

  constructor(parts: CallDoorParts) {
    const { engine, owners } = parts;
    this.#parts = parts;
    this.#handleForKey = ownershipLayer({ owners, refuse: engine.refuse })(engine.handle);
  }

  /** Of the calls that have not ended, how many have no attempt running. */
  get counts(): { readonly open: number; readonly waiting: number } {
    let waiting = 0;
    for (const { call } of this.#open) if (!call?.isAttempting) waiting++;
    return { open: this.#open.size, waiting };
  }

  call(exchange: Exchange, path: string, body: Uint8Array): Refusal | undefined {
    const { response, query, grant } = exchange;
    const { headers } = response.req;
    const request = new LlmRequest(inbound(path, query, headers, body, grant));
    request.gatewayKey = grant?.digest;
    exchange.request = request;
    if (!request.inference) return unreadable(request);
    const { model, source } = request.inference;
    if (grant?.isHeldToModels && repeatsMember(source)) return REPEATED_MEMBER;
    if (grant?.allows(model) === false) return modelNotAllowed(model);
    withIncomingTrace(headers, () => {
      const responder = new NodeResponder(response, (record) => {
        this.#open.delete(responder);
        this.#parts.onCall(record, grant);
      });
      this.#open.add(responder);
      try {
        responder.call = (grant ? this.#handleForKey : this.#parts.engine.handle)(request, responder);
      } finally {
        if (!responder.call) this.#open.delete(responder);
      }
    });
    return undefined;
  }

  /** Answers with the id of the refusal's record. */
  refuse(exchange: Exchange, refusal: Refusal): void {
    const { response, pathname, grant, isAnonymous } = exchange;
    const { headers } = response.req;
    const given = isAnonymous ? { "x-stormjib-tenant": NO_TENANT } : headers;
    const request = exchange.request ?? new LlmRequest(inbound(pathname, "", given, NO_BODY, grant));
    refuse(response, pathname, { ...refusal, headers: { ...refusal.headers, "x-stormjib-call-id": request.id } });
    const listener = recordOnly((record) => this.#parts.onCall(record, grant));
    withIncomingTrace(headers, () => this.#parts.engine.refuse(request, refusal, listener));
  }
}

/** The gateway words its own refusals, since it may not have read enough of a request for the engine to. */
function recordOnly(finish: (record: CallRecord) => void): Responder {
  return { send() {}, open() {}, write: () => true, end() {}, fail() {}, abandon() {}, finish };
}
