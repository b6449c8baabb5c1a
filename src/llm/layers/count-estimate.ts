import { likelyTokens, promptSize } from "../../apis/prompt-size.js";
import type { HttpHead } from "../../transport/transport.js";
import { ForwardingResponder, type Responder } from "../delivery/responder.js";
import type { Layer } from "../handler.js";
import { jsonReply } from "../outcome.js";
import type { CallRecord } from "../record/records.js";
import type { Inference, LlmRequest } from "../request.js";
import type { RoutePlan } from "../routing/plan.js";

/** Whether a request counts tokens for a route on which a target that cannot count them may be the one to answer. */
export function mayEstimateCount({ inference, controls }: LlmRequest, { route }: RoutePlan): boolean {
  if (!inference?.api.countAnswer || controls.problem || route?.name === undefined) return false;
  const [head] = route.entries;
  return route.entries.some(
    ({ provider, model }) => model !== head?.model || !provider.host.apis(model).includes(inference.api),
  );
}

/** Answers a count of tokens with an estimate where no target can give one, so that an agent can go on with its backup. */
export const countEstimateLayer =
  (plan: (request: LlmRequest) => RoutePlan): Layer =>
  (next) =>
  (request, responder) => {
    const { inference } = request;
    if (!inference?.api.countAnswer) return next(request, responder);
    const planned = plan(request);
    if (!mayEstimateCount(request, planned)) return next(request, responder);
    return next(request, new Estimator(responder, inference, planned.problem?.code === "no_target"));
  };

class Estimator extends ForwardingResponder {
  readonly #inference: Inference;
  readonly #hasNoTarget: boolean;
  #hasEstimated = false;

  constructor(next: Responder, inference: Inference, hasNoTarget: boolean) {
    super(next);
    this.#inference = inference;
    this.#hasNoTarget = hasNoTarget;
  }

  override send(head: HttpHead, body: Uint8Array): void {
    this.#hasEstimated = this.#hasNoTarget || head.status >= 500 || head.status === 429;
    const reply = this.#hasEstimated ? this.#estimate(head) : { head, body };
    super.send(reply.head, reply.body);
  }

  override finish(record: CallRecord): void {
    super.finish(
      this.#hasEstimated ? { ...record, outcome: "ok", status: 200, reason: undefined, estimated: true } : record,
    );
  }

  #estimate(failed: HttpHead) {
    const { api, body, source } = this.#inference;
    const headers = {
      "x-stormjib-call-id": failed.headers["x-stormjib-call-id"] ?? "",
      "x-stormjib-estimated": "true",
    };
    return jsonReply(
      { status: 200, statusText: "OK", headers },
      api.countAnswer?.(likelyTokens(promptSize(body, source))),
    );
  }
}
