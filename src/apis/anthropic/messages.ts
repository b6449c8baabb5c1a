import { count, fields, isObject, items, type JsonObject, numberIn, someObject, text } from "../../util/json.js";
import { hasError } from "../failure.js";
import { sse } from "../sse.js";
import { messagesState } from "../state/stored-state.js";
import type { FactReaders, WireApi } from "../wire-api.js";
import { messagesCodec } from "./codec/index.js";
import { MessagesStreamReader } from "./stream.js";
import { fallbackModel, readBilling, readTerms, readUsage } from "./usage.js";
import { anthropic } from "./vendor.js";
import { messagesWholeness } from "./wholeness.js";

const PATH = "/v1/messages";
const VERTEX_PATH = /\/projects\/.*\/anthropic\/models\/(claude[^/:]*):(?:streamR|r)awPredict$/;
/** Tools that the caller runs. The provider runs any other. */
const CLIENT_TOOL = /^(custom$|bash_|text_editor_|computer_|browser_toolset_|memory_|wait_)/;
/** Those of the provider's that only read. */
const READING_TOOL = /^(web_search_|web_fetch_|tool_search_|advisor_)/;

const serverTools = ({ tools }: JsonObject) =>
  items(tools)
    .map((tool) => text(fields(tool).type) ?? "custom")
    .filter((kind) => !CLIENT_TOOL.test(kind));

const continuesThread = (body: JsonObject) => fields(body.thread).type === "continue";

const readers: FactReaders = {
  facts: ({ id, usage, model, stop_reason, container }) => ({
    id: text(id),
    usage: isObject(usage) ? readUsage(usage) : undefined,
    model: fallbackModel(fields(usage)) ?? text(model),
    stopReason: text(stop_reason),
    billing: readBilling(fields(usage), container),
  }),
  readStream: () => new MessagesStreamReader(),
};

export const messages: WireApi = {
  name: "messages",
  operation: "chat",
  vendor: anthropic,
  framing: sse,
  codec: messagesCodec(readers),

  serves: (path, _query, headers) =>
    path.endsWith(PATH) || (path.endsWith("/messages") && anthropic.recognises(headers)) || VERTEX_PATH.test(path),
  servedPath: (pathname) => (pathname === PATH ? pathname : undefined),
  intent(path, body) {
    const onVertex = VERTEX_PATH.exec(path);
    const model = onVertex?.[1] ?? text(body.model);
    const pathStart = onVertex?.index ?? (path.endsWith(PATH) ? path.length - PATH.length : path.lastIndexOf("/"));
    return model === undefined ? undefined : { model, stream: body.stream === true, pathStart };
  },
  address({ model, stream, headers, body }) {
    const inBody = /^\d/.exec(text(body.anthropic_version) ?? "")?.input;
    const version = headers["anthropic-version"] ?? inBody ?? "2023-06-01";
    // The clouds' own addresses for Claude take the version and the betas in the body, and `stream` in the path.
    const betas = body.anthropic_beta ? { "anthropic-beta": items(body.anthropic_beta).join(",") } : undefined;
    return {
      path: PATH,
      patch: { model, anthropic_version: null, anthropic_beta: null, ...(stream && { stream }) },
      headers: { "anthropic-version": version, ...betas },
    };
  },
  usesServerTools: (body) => items(body.mcp_servers).length > 0 || serverTools(body).length > 0,
  hasSideEffects: (body) =>
    items(body.mcp_servers).length > 0 || serverTools(body).some((kind) => !READING_TOOL.test(kind)),
  storedState: messagesState,
  usesStoredState: (body) =>
    body.container != null || continuesThread(body) || someObject(body, ({ file_id }) => typeof file_id === "string"),
  replayRequest: (body) => (continuesThread(body) ? { status: 404, code: "thread_not_found" } : undefined),
  demand: (body) => ({
    ...readTerms(body),
    outputCap: count(body.max_tokens) || undefined,
    capName: "max_tokens",
    thinkingTokens: count(fields(body.thinking).budget_tokens),
    choices: 1,
    imageTokens: 5000,
  }),
  capAt: (tokens) => ({ max_tokens: tokens }),
  parameters: ({ max_tokens, temperature, top_p }) => ({
    maxTokens: numberIn(max_tokens),
    temperature: numberIn(temperature),
    topP: numberIn(top_p),
  }),
  cacheWrite(body) {
    if (!someObject(body, ({ cache_control }) => cache_control != null)) return "none";
    return someObject(body, ({ ttl }) => ttl === "1h") ? "long" : "short";
  },

  wholeness: messagesWholeness,
  errorIn: (body) => (hasError(body) ? body : undefined),
  ...readers,
  errorEvent: (body) => `event: error\ndata: ${JSON.stringify(body)}\n\n`,
};
