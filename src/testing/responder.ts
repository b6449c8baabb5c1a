import { composeAnswer } from "./answer.js";
import { BatchService } from "./batch/service.js";
import type { Plan } from "./delivery.js";
import { likelyVendor } from "./endpoints.js";
import { Issuer } from "./issuer.js";
import type { Limiter } from "./limiter.js";
import { answerPlan, failurePlan, faultPointOf, rawPlan, silencePlan } from "./plan.js";
import type { Arrival } from "./request.js";
import type { Script } from "./script.js";
import type { BatchOptions, ErrorName, Reply } from "./types.js";
import { Rejection, reject } from "./validation.js";
import type { Vendor } from "./wire.js";

/** An instant refusal would flatter a client, which could learn of a limit before its second request had left. */
const REFUSAL_MS = 20;

/** Decides what a request gets: first the key is checked, then the request and the rate limits, and then the script has its say. */
export class Responder {
  /** What scripts threw. Thrown inside the server it would reach no test, so it is kept for `close`. */
  readonly mistakes: unknown[] = [];
  readonly batches: BatchService;
  readonly #issuer = new Issuer();
  readonly #script: Script;
  readonly #apiKey: string | undefined;
  readonly #limiter: Limiter | undefined;

  constructor(script: Script, apiKey: string | undefined, limiter: Limiter | undefined, batches: BatchOptions = {}) {
    this.batches = new BatchService(batches, script, this.#issuer);
    this.#limiter = limiter;
    this.#script = script;
    this.#apiKey = apiKey;
  }

  plan(arrival: Arrival): Plan {
    const vendor = arrival.endpoint?.vendor ?? likelyVendor(arrival.request);
    const requestId = this.#issuer.id("req_");
    let plan: Plan;
    try {
      plan = this.#decide(arrival, vendor, requestId);
    } catch (error) {
      if (!(error instanceof Rejection)) this.mistakes.push(error);
      const rejection = error instanceof Rejection ? error : new Rejection(`The provider's script threw ${error}`);
      plan = failurePlan(vendor.rejection(rejection, requestId), "rejected");
    }
    if (plan.head && vendor.requestIdHeader) plan.head.headers[vendor.requestIdHeader] ??= requestId;
    return plan;
  }

  #decide({ request, endpoint }: Arrival, vendor: Vendor, requestId: string): Plan {
    const failureOf = (name: ErrorName, retryAfterMs?: number) =>
      vendor.failure(name, { model: request.model ?? "unknown", requestId, retryAfterMs });
    if (this.#apiKey !== undefined && vendor.keyOf(request) !== this.#apiKey) {
      return failurePlan(failureOf("bad_key"), "rejected");
    }
    const served = endpoint ? undefined : this.batches.serve(request);
    if (served) return withTimingAndHeaders(served.plan, served.reply);
    if (endpoint && !request.body) reject("The request body is not a valid JSON object.");
    endpoint?.validate(request, this.#issuer);

    const reply = this.#script.peek(request);
    const answer = endpoint && composeAnswer(reply, request, this.#issuer);
    const isLimited = answer && request.api !== "other";
    const ruling = isLimited ? this.#limiter?.rule(request, answer.usage, vendor) : undefined;
    if (ruling?.refusal) {
      const refusal = failurePlan(failureOf("rate_limit", ruling.refusal.retryAfterMs), "rejected");
      return withTimingAndHeaders(refusal, { headers: ruling.headers, delayMs: REFUSAL_MS });
    }
    const failure = reply.error && failureOf(reply.error, reply.retryAfterMs);
    const at = faultPointOf(reply);
    let plan: Plan;
    if (reply.raw) plan = rawPlan(reply.raw, reply.fault);
    else if (at === "request") plan = failure ? failurePlan(failure, "faulted") : silencePlan(reply.fault);
    else if (endpoint && answer) plan = answerPlan(endpoint, answer, reply, failure);
    else reject(`Not found: ${request.method} ${request.path}`, { status: 404 });
    this.#script.advance();
    return withTimingAndHeaders(plan, ruling ? { ...reply, headers: { ...ruling.headers, ...reply.headers } } : reply);
  }
}

function withTimingAndHeaders(plan: Plan, { delayMs, durationMs, headers, raw }: Reply): Plan {
  if (plan.head && (headers || raw?.headers)) {
    for (const [name, value] of Object.entries({ ...headers, ...raw?.headers })) {
      plan.head.headers[name.toLowerCase()] = value;
    }
  }
  return { ...plan, delayMs, durationMs };
}
