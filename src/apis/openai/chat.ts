import { count, fields, isObject, items, type JsonObject, someObject, text } from "../../util/json.js";
import { stopReasonAmong } from "../billing/output-caps.js";
import { hasError } from "../failure.js";
import { eventPattern, inertMember, STRING } from "../plain-deltas.js";
import type { AnswerFacts, Billing, EventKind, FactReaders, StreamReader, WireApi } from "../wire-api.js";
import { chatCodec } from "./codec/chat/index.js";
import { gptMaxOutput, has, isOnlyInResponses, traitsOf } from "./codec/models.js";
import { addressing, chargedUsd, demand, isFileReference, readTier, readUsage } from "./shared.js";
import { chatWholeness, hasContent } from "./wholeness.js";

const chatUsage = (usage: unknown) => readUsage(usage, "prompt_tokens", "completion_tokens");

function chatBilling(usage: unknown, tier: unknown, model: unknown): Billing {
  const { prompt_tokens_details, completion_tokens_details } = fields(usage);
  return {
    tier: readTier(tier),
    chargedUsd: chargedUsd(usage),
    // A search model searches once for each call, and does not say so.
    webSearches: text(model)?.includes("-search-") ? 1 : 0,
    audioInputTokens: count(fields(prompt_tokens_details).audio_tokens),
    audioOutputTokens: count(fields(completion_tokens_details).audio_tokens),
  };
}

/** Once generation has begun, some hosts report an error on the choice. */
function choiceError(choice: JsonObject): JsonObject | undefined {
  if (isObject(choice.error)) return { error: choice.error };
  if (choice.finish_reason !== "error") return undefined;
  return { error: { message: "The model stopped with an error.", type: "server_error", param: null, code: null } };
}

const INERT = `(?:${inertMember(["id", "created", "model", "service_tier", "system_fingerprint", "obfuscation"])}|"object":"chat\\.completion\\.chunk"|"usage":null)`;
const PLAIN_CHOICE = `{"index":0,"delta":{"content":(${STRING})}(?:,"(?:logprobs|finish_reason)":null){0,2}}`;
const PLAIN_DELTA = eventPattern(undefined, `{(?:${INERT},){0,9}"choices":\\[${PLAIN_CHOICE}\\](?:,${INERT}){0,9}}`);

class ChatStreamReader implements StreamReader {
  readonly #asked: number;
  readonly #begun = new Set<unknown>();
  readonly #finished = new Set<unknown>();
  #usage: unknown;
  #tier: unknown;
  #id: string | undefined;
  #model: string | undefined;
  #stopReason: string | undefined;
  #done = false;
  /** Text came after its choice had finished, so that proved nothing. */
  #overran = false;

  constructor(request: JsonObject) {
    this.#asked = count(request.n) || 1;
  }

  get plainDelta(): RegExp | undefined {
    return this.#begun.has(0) && this.#finished.size === 0 ? PLAIN_DELTA : undefined;
  }

  get plainText(): RegExp | undefined {
    return this.plainDelta;
  }

  /** Some servers ignore `n`, so after `[DONE]` it is enough that every choice that began has finished. */
  get complete(): boolean {
    if (this.#overran && !this.#done) return false;
    return this.#finished.size >= Math.max(this.#begun.size, this.#done ? 1 : this.#asked);
  }

  get endedTurn(): boolean {
    return this.#stopReason === "stop";
  }

  read(data: unknown, name: string | undefined): EventKind {
    if (name === "error") return "error";
    if (!isObject(data)) {
      this.#done = typeof data === "string" && data.startsWith("[DONE]");
      if (this.#done) return "last";
      return name === undefined ? "malformed" : "quiet";
    }
    if (data.error || data.object === "error") return "error";
    this.#usage = data.usage ?? fields(data.x_groq).usage ?? this.#usage;
    this.#tier = data.service_tier ?? this.#tier;
    this.#id ||= text(data.id);
    this.#model ??= text(data.model);
    let kind: EventKind = data.usage && items(data.choices).length === 0 ? "usage" : "quiet";
    for (const item of items(data.choices)) {
      const choice = fields(item);
      if (choiceError(choice)) return "error";
      this.#begun.add(choice.index ?? 0);
      if (hasContent(fields(choice.delta))) kind = "content";
      if (text(fields(choice.delta).content) && this.#finished.has(choice.index ?? 0)) this.#overran = true;
      if (!choice.finish_reason) continue;
      this.#overran = false;
      this.#finished.add(choice.index ?? 0);
      this.#stopReason = text(choice.finish_reason);
    }
    return kind;
  }

  facts(): AnswerFacts {
    return {
      id: this.#id,
      usage: chatUsage(this.#usage),
      model: this.#model,
      stopReason: this.#stopReason,
      billing: chatBilling(this.#usage, this.#tier, this.#model),
    };
  }
}

const readers: FactReaders = {
  facts: ({ id, usage, model, choices, service_tier }) => ({
    id: text(id),
    billing: chatBilling(usage, service_tier, model),
    usage: chatUsage(usage),
    model: text(model),
    stopReason: stopReasonAmong(items(choices).map((choice) => text(fields(choice).finish_reason))),
  }),
  readStream: (request) => new ChatStreamReader(request),
};

const USAGE_REFUSED =
  /stream_options|include_usage|un(known|recogni[sz]ed|expected|supported) \w* ?(field|argument|param|key|propert)|extra.(input|field|forbid)|additional propert/i;

/** OpenAI has none in this API, but compatible hosts do. */
const serverTools = ({ tools }: JsonObject) =>
  items(tools)
    .map((tool) => text(fields(tool).type) ?? "function")
    .filter((kind) => kind !== "function" && kind !== "custom");

const suits: NonNullable<WireApi["suits"]> = (model, { api, body, model: asked }) => {
  if (isOnlyInResponses(model)) return false;
  if (api !== chat && api.usesServerTools(body)) return false;
  // The caller's own choice of model and API is left alone.
  if (items(body.tools).length === 0 || (api === chat && model === asked)) return true;
  if (!has(model, "toolsNeedResponses")) return true;
  const { efforts = [], defaultEffort } = traitsOf(model) ?? {};
  return api === chat && (body.reasoning_effort ?? defaultEffort) === "none" && efforts.includes("none");
};

export const chat: WireApi = {
  name: "chat",
  operation: "chat",
  ...addressing("/chat/completions"),
  codec: chatCodec(readers),
  suits,
  usesServerTools: (body) => body.web_search_options != null || serverTools(body).length > 0,
  hasSideEffects: (body) => serverTools(body).some((kind) => !kind.endsWith("_search")),
  usesStoredState: (body) => someObject(body, isFileReference),
  demand: (body, model) =>
    demand(
      body,
      model,
      count(body.max_tokens) >= count(body.max_completion_tokens) ? "max_tokens" : "max_completion_tokens",
    ),
  capAt(tokens, body, model) {
    const given = ["max_tokens", "max_completion_tokens"].filter((name) => count(body[name]) > 0);
    // OpenAI's reasoning models refuse the old name, and many other servers ignore the new one.
    const usual = gptMaxOutput(model) ? "max_completion_tokens" : "max_tokens";
    return Object.fromEntries((given.length > 0 ? given : [usual]).map((name) => [name, tokens]));
  },
  usageRequest: {
    isMade: (body) => fields(body.stream_options).include_usage === true,
    make: { stream_options: { include_usage: true } },
    drop: { stream_options: null },
    mayHaveCaused: (refusal) => USAGE_REFUSED.test(refusal),
  },

  wholeness: chatWholeness,
  errorIn(body) {
    if (hasError(body)) return body;
    return items(fields(body).choices).map(fields).map(choiceError).find(Boolean);
  },
  ...readers,
  errorEvent: (body) => `data: ${JSON.stringify(body)}\n\n`,
};
