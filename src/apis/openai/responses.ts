import { encode } from "../../util/bytes.js";
import { fields, isObject, items, type JsonObject, someObject, text } from "../../util/json.js";
import { hasError } from "../failure.js";
import { eventPattern, inertMember, STRING } from "../plain-deltas.js";
import { responsesState } from "../state/stored-state.js";
import type { AnswerFacts, EventKind, FactReaders, StreamReader, WireApi } from "../wire-api.js";
import { responsesCodec } from "./codec/responses/index.js";
import { declaredIn } from "./codec/responses/tools.js";
import { addressing, chargedUsd, demand, isFileReference, readTier, readUsage } from "./shared.js";
import { isEmptyResponse, responsesWholeness } from "./wholeness.js";

/** Tools that the caller runs. The provider runs any other. */
const CLIENT_TOOL = /^(function|custom|computer|computer_use_preview|local_shell|apply_patch)$/;
/** Those of the provider's that only read. */
const READING_TOOL = /^(web_search.*|file_search|tool_search|clock|video_read)$/;
/** Calls of tools whose fees no usage shows. */
const TOOL_WITH_FEE = /^(file_search|code_interpreter|image_generation)_call$/;
/** OpenAI sends this event itself. Codex's idle timer counts events, and no comments. */
const KEEP_ALIVE = encode('event: keepalive\ndata: {"type":"keepalive"}\n\n');
const FAILED = { message: "The response failed.", type: "server_error", param: null, code: "server_error" };

function isRunByClient({ type, execution, environment }: JsonObject): boolean {
  if (type === "shell") return (fields(environment).type ?? "local") === "local";
  return execution === "client" || CLIENT_TOOL.test(text(type) ?? "");
}

const serverTools = (body: JsonObject) => declaredIn(body).filter(({ tool }) => !isRunByClient(tool));

function facts({
  id,
  usage,
  model,
  status,
  incomplete_details,
  output,
  service_tier,
  background,
}: JsonObject): AnswerFacts {
  const isUnfinished = status === "in_progress" || status === "queued";
  const searches = items(output)
    .map(fields)
    .filter(({ type, action }) => type === "web_search_call" && (fields(action).type ?? "search") === "search");
  return {
    id: text(id),
    billing: {
      tier: readTier(service_tier),
      webSearches: searches.length,
      chargedUsd: chargedUsd(usage),
      hasOtherFees: items(output).some((item) => TOOL_WITH_FEE.test(text(fields(item).type) ?? "")),
    },
    goesOn: background === true && isUnfinished,
    usage: readUsage(usage, "input_tokens", "output_tokens"),
    model: text(model),
    stopReason:
      text(fields(incomplete_details).reason) ?? (isUnfinished || status === "failed" ? undefined : text(status)),
  };
}

const TEXT_DELTA = "response\\.output_text\\.delta";
const INERT = inertMember(["item_id", "output_index", "content_index", "sequence_number", "logprobs", "obfuscation"]);
const PLAIN_DELTA = eventPattern(
  TEXT_DELTA,
  `{"type":"${TEXT_DELTA}"(?:,${INERT}){0,6},"delta":(${STRING})(?:,${INERT}){0,6}}`,
);

class ResponsesStreamReader implements StreamReader {
  readonly plainDelta = PLAIN_DELTA;
  complete = false;
  #response: JsonObject = {};

  get endedTurn(): boolean {
    return isEmptyResponse(this.#response);
  }

  read(data: unknown, name: string | undefined): EventKind {
    if (name === "error") return "error";
    if (!isObject(data)) {
      if (data === "[DONE]") return "last";
      return name === undefined || name.startsWith("response.") ? "malformed" : "quiet";
    }
    if (data.delta !== undefined) return data.delta === "" ? "quiet" : "content";
    if (isObject(data.response)) this.#response = data.response;
    const type = text(data.type) ?? name ?? "";
    if (type === "error" || type === "response.failed" || data.error) return "error";
    if (type === "response.completed" || type === "response.incomplete") {
      if (this.#response.status === "failed") return "error";
      this.complete = true;
      return "last";
    }
    // A background response runs on without us, and its caller needs its id at once.
    if (this.#response.background === true) return "content";
    // A server tool's progress is shown to users, and its work cannot be repeated unseen.
    return type.includes("_call.") ? "content" : "quiet";
  }

  facts(): AnswerFacts {
    return facts(this.#response);
  }
}

const readers: FactReaders = { facts, readStream: () => new ResponsesStreamReader() };

export const responses: WireApi = {
  name: "responses",
  operation: "chat",
  ...addressing("/responses"),
  codec: responsesCodec(readers),
  withoutModelHeaders: { "x-openai-internal-codex-responses-lite": null },
  usesServerTools: (body) => serverTools(body).length > 0,
  hasSideEffects: (body) =>
    body.background === true ||
    body.conversation != null ||
    serverTools(body).some(({ tool }) => !READING_TOOL.test(text(tool.type) ?? "")),
  storedState: responsesState,
  usesStoredState: (body) =>
    body.background === true ||
    (body.previous_response_id ?? body.conversation ?? body.prompt) != null ||
    someObject(body, (part) => isFileReference(part) || part.type === "item_reference"),
  demand: (body, model) => demand(body, model, "max_output_tokens"),
  capAt: (tokens) => ({ max_output_tokens: tokens }),

  wholeness: responsesWholeness,
  errorIn(body) {
    const { type, code, message, param, response } = fields(body);
    const holder = isObject(response) ? response : body;
    if (hasError(holder)) return Array.isArray(holder) ? holder : { error: fields(holder).error ?? holder };
    // The documented error event is flat; the live one nests its fields.
    if (type === "error") return { error: { message, type: code, param, code } };
    return type === "response.failed" || fields(holder).status === "failed" ? { error: FAILED } : undefined;
  },
  ...readers,
  // OpenAI's own SDKs throw on any event before the opening one, and their timers count comments.
  keepAlive: (headers) => (headers["x-stainless-lang"] ? undefined : KEEP_ALIVE),
  errorEvent(body) {
    const { code = null, message, param = null, type = code ?? "server_error" } = fields(body.error);
    const error = { type, code: code ?? type, message, param };
    return `event: error\ndata: ${JSON.stringify({ ...error, type: "error", sequence_number: 0, error })}\n\n`;
  },
};
