import { count, fields, isObject, items, type JsonObject, numberIn, someObject, text } from "../../util/json.js";
import { hasError } from "../failure.js";
import type { Usage } from "../usage.js";
import type { AnswerFacts, EventKind, StreamReader, Wholeness, WireApi } from "../wire-api.js";
import { converseInspector } from "./converse-contents.js";
import { eventStream, exceptionFrame } from "./event-stream.js";
import { modelPaths } from "./paths.js";
import { bedrock } from "./vendor.js";

function readUsage(usage: JsonObject): Usage {
  const cacheReadTokens = count(usage.cacheReadInputTokens);
  const cacheWriteTokens = count(usage.cacheWriteInputTokens);
  return {
    inputTokens: count(usage.inputTokens) + cacheReadTokens + cacheWriteTokens,
    outputTokens: count(usage.outputTokens),
    cacheReadTokens,
    cacheWriteTokens,
    reasoningTokens: 0,
  };
}

/** The reserved tier is paid for by the month. */
const readTier = ({ serviceTier }: JsonObject) => /^(priority|flex)$/.exec(text(fields(serviceTier).type) ?? "")?.[0];

/** For an answer, or for a stream's `messageStop` and `metadata` together. */
function facts(answer: JsonObject): AnswerFacts {
  const { usage, stopReason, trace } = answer;
  const writes = items(fields(usage).cacheDetails).map(fields);
  return {
    id: undefined,
    usage: isObject(usage) ? readUsage(usage) : undefined,
    model: text(fields(fields(trace).promptRouter).invokedModelId),
    stopReason: text(stopReason),
    billing: {
      tier: readTier(answer),
      longCacheWriteTokens: count(writes.find(({ ttl }) => ttl === "1h")?.inputTokens),
    },
  };
}

class ConverseStreamReader implements StreamReader {
  complete = false;
  #closing: JsonObject = {};

  get endedTurn(): boolean {
    return this.#closing.stopReason === "end_turn";
  }

  /** A check has an event's data alone, and wants only why the answer stopped. */
  read(data: unknown, name: string | undefined = fields(data).stopReason ? "messageStop" : undefined): EventKind {
    if (name === "error") return "error";
    if (!isObject(data)) return "malformed";
    if (name === "contentBlockDelta") return isEmpty(fields(data.delta)) ? "quiet" : "content";
    if (name !== "messageStop" && name !== "metadata") return "quiet";
    this.#closing = { ...this.#closing, ...data };
    this.complete ||= name === "messageStop";
    return name === "metadata" && this.complete ? "last" : "quiet";
  }

  facts(): AnswerFacts {
    return facts(this.#closing);
  }
}

const isEmpty = (delta: JsonObject) => delta.text === "" || fields(delta.reasoningContent).signature !== undefined;

const blocksOf = (message: unknown) => items(fields(message).content).map(fields);

const wholeness: Wholeness = {
  isWhole: ({ output, stopReason }) => isObject(output) && typeof stopReason === "string",
  isEmpty: ({ output, stopReason }) =>
    stopReason === "end_turn" && blocksOf(fields(output).message).every((block) => block.text === ""),
  asks(request) {
    const last = fields(items(request.messages).at(-1));
    return last.role === "user" && blocksOf(last).every(({ toolResult }) => toolResult === undefined);
  },
};

/** Bedrock's one API for all its models. It has no codec, so it falls back only to other Bedrock targets. */
const hasSystemTool = ({ toolConfig }: JsonObject) =>
  items(fields(toolConfig).tools).some((tool) => fields(tool).systemTool !== undefined);

export const converse: WireApi = {
  ...modelPaths("converse", "converse-stream"),
  name: "converse",
  operation: "chat",
  vendor: bedrock,
  inspector: converseInspector({ facts, readStream: () => new ConverseStreamReader() }),
  framing: eventStream({ open: (name, data) => ({ name, data }), seal: ({ name = "", data }) => [name, data] }),

  usesServerTools: hasSystemTool,
  hasSideEffects: hasSystemTool,
  usesStoredState: (body) => someObject(body, ({ s3Location }) => s3Location != null),
  isBoundToAccount: (_headers, body) => body.guardrailConfig != null,
  cacheWrite(body) {
    if (!someObject(body, ({ cachePoint }) => cachePoint != null)) return "none";
    return someObject(body, ({ ttl }) => ttl === "1h") ? "long" : "short";
  },
  demand: (body) => ({
    outputCap: count(fields(body.inferenceConfig).maxTokens) || undefined,
    capName: "inferenceConfig.maxTokens",
    choices: 1,
    tier: readTier(body),
    thinkingTokens: count(fields(fields(body.additionalModelRequestFields).thinking).budget_tokens),
    imageTokens: 5000,
  }),
  capAt: (maxTokens) => ({ inferenceConfig: { maxTokens } }),
  parameters(body) {
    const { maxTokens, temperature, topP } = fields(body.inferenceConfig);
    return { maxTokens: numberIn(maxTokens), temperature: numberIn(temperature), topP: numberIn(topP) };
  },

  wholeness,
  facts,
  readStream: () => new ConverseStreamReader(),
  errorIn: (body) => (hasError(body) ? body : undefined),
  errorEvent: exceptionFrame,
};
