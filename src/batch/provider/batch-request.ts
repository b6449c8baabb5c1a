import type { BatchApi } from "../../apis/batch/batch-api.js";
import type { PlainError } from "../../apis/wire-api.js";
import { messageOf } from "../../core/errors.js";
import { type TargetRequest, TargetRequests } from "../../llm/attempt/target-requests.js";
import type { Engine } from "../../llm/engine.js";
import type { LlmRequest } from "../../llm/request.js";
import { noTarget } from "../../llm/routing/no-target.js";
import type { RouteEntry } from "../../llm/routing/route-table.js";
import { patchJson } from "../../util/json-patch.js";
import { BatchError } from "../batch-error.js";
import { batchApiOf } from "./client.js";

/** A line, as it goes into a provider's batch. */
export interface BatchRequest {
  readonly entry: RouteEntry;
  readonly batchApi: BatchApi;
  readonly worded: TargetRequest;
  /** Under the provider's base URL. */
  readonly path: string;
  /** On one line. */
  readonly source: string;
}

/** Words a request for the target that a live call would try first. A backup is for outages, so none is used. */
export function batchRequest(engine: Engine, request: LlmRequest): BatchRequest | { readonly error: PlainError } {
  const plan = engine.plan(request);
  const [target] = plan.targets;
  const { entry } = target;
  if (plan.problem || !request.inference || !entry) return { error: plan.problem ?? noTarget(plan.skipped) };
  const batchApi = batchApiOf(entry.provider);
  const message = `${entry.name} has no batch API that --provider-batch can use. Anthropic, OpenAI and Gemini have.`;
  if (!batchApi) return { error: { status: 400, code: "no_batch_api", message } };
  try {
    const worded = new TargetRequests(request, plan).for(target);
    const asked = { model: entry.model, stream: false, body: worded.body, headers: {}, callerPath: "" };
    const { path, patch } = entry.provider.host.locate(worded.api, asked, entry.provider.config);
    const source = patchJson(worded.source, worded.body, patch).replace(/[\r\n]/g, " ");
    return { entry, batchApi, worded, path, source };
  } catch (error) {
    return { error: noTarget([{ target: entry.name, reason: messageOf(error) }]) };
  }
}

/** Throws, before anything is sent, for a model that cannot be reached through a batch API, or whose answers must be checked. */
export const requireBatchApi = (engine: Engine) => (request: LlmRequest) => {
  const made = batchRequest(engine, request);
  if ("error" in made && made.error.code === "no_batch_api") throw new BatchError(made.error.message);
  if ("entry" in made && request.inference?.api.codec && engine.plan(request).settings.checks)
    throw new BatchError(
      `--provider-batch cannot apply reject to the answers of ${made.entry.name}. Run without it, or set "reject: []" for that route.`,
    );
};
