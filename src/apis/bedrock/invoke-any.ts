import { count, fields, isObject, type JsonObject, numberIn, someObject, text } from "../../util/json.js";
import { NO_USAGE } from "../usage.js";
import type { AnswerFacts, EventKind, StreamReader, WireApi } from "../wire-api.js";
import { exceptionFrame } from "./event-stream.js";
import { chunks, hasGuardrail } from "./invoke.js";
import { isClaude, modelPaths } from "./paths.js";
import { bedrock } from "./vendor.js";

/** What Bedrock adds to a stream's last chunk. */
const METRICS = "amazon-bedrock-invocationMetrics";
/** Where it adds nothing, the model's own reason for stopping shows that the answer is whole. */
const STOP_FIELDS = ["stop_reason", "stopReason", "finish_reason", "completionReason"];
/** A Marketplace endpoint takes and gives whatever its container does, which need not be a JSON object. */
const isMarketplace = (model: string) => /^arn:[\w-]+:sagemaker:/.test(model);

/** Takes the counts in the order input, output, cache read, cache write. The first leaves out the last two. */
function factsOf(counts: readonly unknown[]): AnswerFacts {
  const [input = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0] = counts.map((n) => count(Number(n)));
  const inputTokens = input + cacheReadTokens + cacheWriteTokens;
  const usage = { ...NO_USAGE, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens };
  return {
    id: undefined,
    model: undefined,
    stopReason: undefined,
    billing: {},
    usage: counts[0] == null ? undefined : usage,
  };
}

class AnyStreamReader implements StreamReader {
  complete = false;
  #metrics: JsonObject = {};

  read(data: unknown, name: string | undefined): EventKind {
    if (name === "error") return "error";
    if (!isObject(data)) return "malformed";
    this.complete ||= someObject(data, (part) => STOP_FIELDS.some((field) => text(part[field])));
    if (!isObject(data[METRICS])) return "content";
    this.#metrics = data[METRICS];
    this.complete = true;
    return "last";
  }

  facts(): AnswerFacts {
    const kinds = ["input", "output", "cacheReadInput", "cacheWriteInput"];
    return factsOf(kinds.map((kind) => this.#metrics[`${kind}TokenCount`]));
  }
}

function settingsIn(body: JsonObject) {
  const all = { ...body, ...fields(body.inferenceConfig ?? body.textGenerationConfig) };
  const cap = all.max_tokens ?? all.max_completion_tokens ?? all.max_gen_len ?? all.maxTokens ?? all.max_new_tokens;
  return {
    maxTokens: numberIn(cap ?? all.maxTokenCount),
    temperature: numberIn(all.temperature),
    topP: numberIn(all.top_p ?? all.topP),
  };
}

/** InvokeModel for any other model. Each has bodies of its own, so this goes by what Bedrock adds to them all. */
export const invokeAny: WireApi = {
  ...modelPaths(
    "invoke",
    "invoke-with-response-stream",
    (model, { accept }) => !isClaude(model) && !isMarketplace(model) && !accept?.startsWith("image/"),
  ),
  name: "invoke",
  operation: "chat",
  vendor: bedrock,
  framing: chunks,
  modelBound: true,

  usesServerTools: () => false,
  hasSideEffects: () => false,
  usesStoredState: () => false,
  isBoundToAccount: hasGuardrail,
  cacheWrite: () => "short",
  demand: (body) => ({
    outputCap: count(settingsIn(body).maxTokens) || undefined,
    capName: "max_tokens",
    choices: count(body.n) || 1,
    imageTokens: 5000,
  }),
  parameters: settingsIn,

  facts: (_answer, headers = {}) =>
    factsOf(
      ["input", "output", "cache-read-input", "cache-write-input"].map(
        (kind) => headers[`x-amzn-bedrock-${kind}-token-count`],
      ),
    ),
  readStream: () => new AnyStreamReader(),
  // A model's own `error` or `message` is part of its answer.
  errorIn: (body) => (fields(body).__type ? body : undefined),
  errorEvent: exceptionFrame,
};
