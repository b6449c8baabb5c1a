import { encode } from "../../util/bytes.js";
import { count, fields, isObject, items, type JsonObject, numberIn, someObject, text } from "../../util/json.js";
import { stopReasonAmong } from "../billing/output-caps.js";
import { hasError, outOfList } from "../failure.js";
import { sse } from "../sse.js";
import type { Usage } from "../usage.js";
import type {
  AnswerFacts,
  Billing,
  EventKind,
  FactReaders,
  OutgoingRequest,
  StreamReader,
  WireApi,
} from "../wire-api.js";
import { geminiCodec } from "./codec/index.js";
import { gemini, SERVED_PATH } from "./vendor.js";
import { geminiWholeness } from "./wholeness.js";

/** Version, model and method. Under a base URL with a version of its own, as on Vertex, the first is absent. */
const MODEL_PATH = /(\/v1(?:alpha|beta)?)?\/models\/([^/:]+):(\w+)$/;
const CLIENT_TOOLS = new Set(["functionDeclarations", "function_declarations", "computerUse", "computer_use"]);
/** The provider's tools that only read. */
const READING_TOOL = /search|retrieval|url_?context|google_?maps/i;
/** Older SDKs throw on a comment, and all pass over white space. */
const BLANK_LINE = encode("\n");

const serverTools = ({ tools }: JsonObject) =>
  [tools ?? []]
    .flat()
    .flatMap((tool) => Object.keys(fields(tool)))
    .filter((kind) => !CLIENT_TOOLS.has(kind));
const isFileReference = ({ fileUri, file_uri }: JsonObject) => text(fileUri ?? file_uri)?.includes("/files/") ?? false;

const unescaped = (segment: string) => segment.replace(/%[2-7][\dA-F]/gi, decodeURIComponent);

export function modelPath({ model, stream, callerPath }: OutgoingRequest): string {
  const [, version = "/v1beta", , method = stream ? "streamGenerateContent" : "generateContent"] =
    MODEL_PATH.exec(callerPath) ?? [];
  return `${version}/models/${encodeURIComponent(model.replace(/^models\//, ""))}:${method}`;
}

function readUsage(usage: unknown): Usage | undefined {
  if (!isObject(usage)) return undefined;
  return {
    inputTokens: count(usage.promptTokenCount) + count(usage.toolUsePromptTokenCount),
    outputTokens: count(usage.candidatesTokenCount) + count(usage.thoughtsTokenCount),
    cacheReadTokens: count(usage.cachedContentTokenCount),
    cacheWriteTokens: 0,
    reasoningTokens: count(usage.thoughtsTokenCount),
  };
}

const readTier = (tier: unknown) => /priority|flex|offpeak/.exec(text(tier)?.toLowerCase() ?? "")?.[0];
const searchesIn = (candidate: unknown) => items(fields(fields(candidate).groundingMetadata).webSearchQueries).length;

const usesMaps = (candidate: unknown) =>
  items(fields(fields(candidate).groundingMetadata).groundingChunks).some((chunk) => fields(chunk).maps !== undefined);

function readBilling(usage: unknown, searches: number, hasOtherFees: boolean, model: string | undefined): Billing {
  const { serviceTier, trafficType, promptTokensDetails, cacheTokensDetails, candidatesTokensDetails } = fields(usage);
  const tokensOf = (details: unknown, kind: string) =>
    count(
      items(details)
        .map(fields)
        .find(({ modality }) => modality === kind)?.tokenCount,
    );
  return {
    tier: readTier(serviceTier) ?? readTier(trafficType),
    // Before Gemini 3, a grounded prompt is billed once, however many searches it makes.
    webSearches: model?.includes("gemini-2") ? Math.min(searches, 1) : searches,
    hasOtherFees,
    audioInputTokens: tokensOf(promptTokensDetails, "AUDIO"),
    cachedAudioTokens: tokensOf(cacheTokensDetails, "AUDIO"),
    audioOutputTokens: tokensOf(candidatesTokensDetails, "AUDIO"),
    imageOutputTokens: tokensOf(candidatesTokensDetails, "IMAGE"),
  };
}

const configIn = (request: JsonObject) => fields(request.generationConfig ?? request.generation_config);
const choicesIn = (config: JsonObject) => count(config.candidateCount ?? config.candidate_count) || 1;
const blockReason = (answer: JsonObject) => text(fields(answer.promptFeedback).blockReason);

class GeminiStreamReader implements StreamReader {
  readonly #asked: number;
  readonly #finished = new Set<unknown>();
  #blocked = false;
  #usage: unknown;
  #searches = 0;
  #usesMaps = false;
  #id: string | undefined;
  #model: string | undefined;
  #stopReason: string | undefined;

  constructor(request: JsonObject) {
    this.#asked = choicesIn(configIn(request));
  }

  get complete(): boolean {
    return this.#blocked || this.#finished.size >= this.#asked;
  }

  get endedTurn(): boolean {
    return this.#stopReason === "STOP";
  }

  read(data: unknown): EventKind {
    if (hasError(data)) return "error";
    if (!isObject(data)) return "malformed";
    this.#usage = data.usageMetadata ?? this.#usage;
    this.#id ??= text(data.responseId);
    this.#model ??= text(data.modelVersion);
    if (blockReason(data)) {
      this.#blocked = true;
      this.#stopReason = blockReason(data);
    }
    let kind: EventKind = "quiet";
    for (const item of items(data.candidates)) {
      const { content, finishReason, index } = fields(item);
      this.#searches = Math.max(this.#searches, searchesIn(item));
      this.#usesMaps ||= usesMaps(item);
      if (items(fields(content).parts).some((part) => fields(part).text !== "")) {
        kind = "content";
        // Some servers give a reason with every chunk, so only the latest counts.
        this.#finished.delete(index ?? 0);
      }
      if (!finishReason || finishReason === "FINISH_REASON_UNSPECIFIED") continue;
      this.#finished.add(index ?? 0);
      this.#stopReason = text(finishReason);
    }
    return kind;
  }

  facts(): AnswerFacts {
    return {
      id: this.#id,
      usage: readUsage(this.#usage),
      model: this.#model,
      stopReason: this.#stopReason,
      billing: readBilling(this.#usage, this.#searches, this.#usesMaps, this.#model),
    };
  }
}

const readers: FactReaders = {
  facts: (answer) => ({
    id: text(answer.responseId),
    usage: readUsage(answer.usageMetadata),
    model: text(answer.modelVersion),
    billing: readBilling(
      answer.usageMetadata,
      searchesIn(items(answer.candidates)[0]),
      items(answer.candidates).some(usesMaps),
      text(answer.modelVersion),
    ),
    stopReason:
      stopReasonAmong(items(answer.candidates).map((one) => text(fields(one).finishReason))) ?? blockReason(answer),
  }),
  readStream: (request) => new GeminiStreamReader(request),
};

export const generateContent: WireApi = {
  name: "gemini",
  operation: "generate_content",
  vendor: gemini,
  framing: sse,
  codec: geminiCodec(readers),

  // Without `alt=sse` a stream is one long JSON array, which no SDK asks for.
  serves: (path, query) =>
    path.endsWith(":generateContent") || (path.endsWith(":streamGenerateContent") && query.includes("alt=sse")),
  servedPath(pathname) {
    const [, version, model, method] = SERVED_PATH.exec(pathname) ?? [];
    return model && `/${version}/models/${model.replaceAll("/", "%2F").replaceAll(":", "%3A")}:${method}`;
  },
  intent(path) {
    const match = MODEL_PATH.exec(path);
    return match?.[2]
      ? { model: unescaped(match[2]), stream: match[3] === "streamGenerateContent", pathStart: match.index }
      : undefined;
  },
  address: (outgoing) => ({ path: modelPath(outgoing), patch: {}, query: { alt: outgoing.stream ? "sse" : null } }),
  usesServerTools: (body) => serverTools(body).length > 0,
  hasSideEffects: (body) => serverTools(body).some((kind) => !READING_TOOL.test(kind)),
  usesStoredState: (body) =>
    (body.cachedContent ?? body.cached_content ?? body.continuationToken ?? body.continuation_token) != null ||
    someObject(body, isFileReference),
  cacheWrite: () => "none",
  demand(body) {
    const config = configIn(body);
    const thinking = fields(config.thinkingConfig ?? config.thinking_config);
    return {
      thinkingTokens: count(thinking.thinkingBudget ?? thinking.thinking_budget),
      outputCap: count(config.maxOutputTokens ?? config.max_output_tokens) || undefined,
      capName: "maxOutputTokens",
      choices: choicesIn(config),
      tier: readTier(body.serviceTier),
      imageTokens: 10_000,
      wantsAudio: items(config.responseModalities ?? config.response_modalities).some(
        (kind) => text(kind)?.toUpperCase() === "AUDIO",
      ),
    };
  },
  capAt(tokens, body) {
    const capName = "max_output_tokens" in configIn(body) ? "max_output_tokens" : "maxOutputTokens";
    return { [body.generation_config ? "generation_config" : "generationConfig"]: { [capName]: tokens } };
  },
  parameters(body) {
    const config = configIn(body);
    return {
      maxTokens: numberIn(config.maxOutputTokens ?? config.max_output_tokens),
      temperature: numberIn(config.temperature),
      topP: numberIn(config.topP ?? config.top_p),
    };
  },

  wholeness: geminiWholeness,
  errorIn: (body) => (hasError(body) ? outOfList(body) : undefined),
  ...readers,
  keepAlive: () => BLANK_LINE,
  errorEvent: (body) => `data: ${JSON.stringify(body)}\n\n`,
};
