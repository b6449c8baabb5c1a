import { composeAnswer } from "../answer.js";
import type { Plan } from "../delivery.js";
import { likelyVendor } from "../endpoints.js";
import type { Issuer } from "../issuer.js";
import { failurePlan, faultPointOf, rawPlan, silencePlan } from "../plan.js";
import { readRequest } from "../request.js";
import type { Script } from "../script.js";
import type { BatchOptions, ReceivedRequest, Reply } from "../types.js";
import { Rejection, reject } from "../validation.js";
import type { Endpoint, Vendor } from "../wire.js";
import { Account, recordOf } from "./account.js";
import { anthropicBatches } from "./anthropic.js";
import { geminiBatches } from "./gemini.js";
import type { BatchLine, LineReply } from "./job.js";
import { openaiBatches } from "./openai.js";

const ROUTES = [anthropicBatches, openaiBatches, geminiBatches].flatMap(({ vendor, routes }) =>
  routes.map((route) => ({ ...route, vendor })),
);
const LINE_HEADERS = { "content-type": "application/json", "anthropic-version": "2023-06-01" };

/** Serves the three batch APIs, and runs their lines through the same validation and script as any request. */
export class BatchService {
  readonly account: Account;
  readonly #script: Script;

  constructor(options: BatchOptions, script: Script, issuer: Issuer) {
    this.account = new Account(options, issuer, (line, batchId) => this.#run(line, batchId));
    this.#script = script;
  }

  /** `undefined` for a request that is not to a batch API. */
  serve(request: ReceivedRequest): { plan: Plan; reply: Reply } | undefined {
    const [pathname = ""] = request.path.split("?");
    const matches = ROUTES.filter(({ method, path }) => method === request.method && path.test(pathname));
    // Both OpenAI and Gemini have a `/v1/batches`.
    const route = matches.find(({ vendor }) => vendor === likelyVendor(request)) ?? matches[0];
    if (!route) return undefined;
    const reply = this.#script.forBatchApi ?? this.account.options.control?.(request) ?? {};
    const act = () => route.serve(this.account, request, route.path.exec(pathname)?.[1] ?? "");
    const isActedOn = faultPointOf(reply) !== "request" && !reply.raw;
    const raw = isActedOn ? act() : reply.raw;
    this.#script.advance();
    if (reply.error) return { reply, plan: failurePlan(this.#failure(route.vendor, reply, request), "faulted") };
    if (!raw) return { reply, plan: silencePlan(reply.fault) };
    const plan = rawPlan(raw, reply.fault);
    if (isActedOn && reply.fault) plan.pieces = plan.pieces.map((piece) => piece.slice(0, piece.length / 2));
    return { reply: { ...reply, raw }, plan };
  }

  #run({ path, body }: BatchLine, batch: string): LineReply | undefined {
    const raw = Buffer.from(JSON.stringify(body ?? null));
    const { request, endpoint } = readRequest(
      { method: "POST", url: path, headers: LINE_HEADERS },
      raw,
      performance.now(),
    );
    request.batch = batch;
    const response = this.#respond(request, endpoint as Endpoint);
    request.status = response?.status;
    return response && { request, status: response.status, body: recordOf(response.body) };
  }

  #respond(request: ReceivedRequest, endpoint: Endpoint): { status: number; body: object } | undefined {
    const { issuer } = this.account;
    try {
      if (!request.body) reject("The request is not a JSON object.");
      if (request.stream) reject("Streaming is not supported in a batch.");
      endpoint.validate(request, issuer);
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      request.state = "rejected";
      return endpoint.vendor.rejection(error, issuer.id("req_"));
    }
    const reply = this.#script.standing(request);
    if (reply.fault === "stall") return undefined;
    request.state = reply.error || reply.fault ? "faulted" : "answered";
    if (request.state === "faulted") return this.#failure(endpoint.vendor, reply, request);
    if (reply.raw) return { status: reply.raw.status ?? 200, body: recordOf(reply.raw.body) };
    const answer = composeAnswer(reply, request, issuer);
    request.usage = answer.usage;
    return { status: 200, body: endpoint.body(answer) };
  }

  #failure(vendor: Vendor, { error = "server_error", retryAfterMs }: Reply, { model = "unknown" }: ReceivedRequest) {
    return vendor.failure(error, { model, requestId: this.account.issuer.id("req_"), retryAfterMs });
  }
}
