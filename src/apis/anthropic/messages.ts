import { count, fields, isObject, items, type JsonObject, someObject, text } from "../../util/json.js";
import { hasError } from "../failure.js";
import type { WireApi } from "../wire-api.js";
import { MessagesStreamReader } from "./stream.js";
import { readBilling, readTerms, readUsage } from "./usage.js";
import { anthropic } from "./vendor.js";

const PATH = "/v1/messages";
const VERTEX_PATH = /\/projects\/.*\/anthropic\/models\/(claude[^/:]*):(?:streamR|r)awPredict$/;
/** Tools that the caller runs. The provider runs any other. */
const CLIENT_TOOL = /^(custom$|bash_|text_editor_|computer_|memory_)/;

const continuesThread = (body: JsonObject) => fields(body.thread).type === "continue";

export const messages: WireApi = {
  name: "messages",
  vendor: anthropic,

  serves: (path, _query, headers) =>
    path.endsWith(PATH) || (path.endsWith("/messages") && anthropic.recognises(headers)) || VERTEX_PATH.test(path),
  intent(path, body) {
    const onVertex = VERTEX_PATH.exec(path);
    const model = onVertex?.[1] ?? text(body.model);
    const pathStart = onVertex?.index ?? (path.endsWith(PATH) ? path.length - PATH.length : path.lastIndexOf("/"));
    return model === undefined ? undefined : { model, stream: body.stream === true, pathStart };
  },
  address({ model, headers, body }) {
    const inBody = /^\d/.exec(text(body.anthropic_version) ?? "")?.input;
    const version = headers["anthropic-version"] ?? inBody ?? "2023-06-01";
    return { path: PATH, patch: { model, anthropic_version: null }, headers: { "anthropic-version": version } };
  },
  hasSideEffects: (body) =>
    items(body.mcp_servers).length > 0 ||
    items(body.tools).some((tool) => !CLIENT_TOOL.test(text(fields(tool).type) ?? "custom")),
  usesStoredState: (body) =>
    body.container != null || continuesThread(body) || someObject(body, ({ file_id }) => typeof file_id === "string"),
  replayRequest: (body) => (continuesThread(body) ? { status: 404, code: "thread_not_found" } : undefined),
  demand: (body) => ({
    ...readTerms(body),
    outputCap: count(body.max_tokens) || undefined,
    capName: "max_tokens",
    choices: 1,
    imageTokens: 5000,
  }),
  cacheWrite(body) {
    if (!someObject(body, ({ cache_control }) => cache_control != null)) return "none";
    return someObject(body, ({ ttl }) => ttl === "1h") ? "long" : "short";
  },

  errorIn: (body) => (hasError(body) ? body : undefined),
  facts: ({ id, usage, model, stop_reason }) => ({
    id: text(id),
    usage: isObject(usage) ? readUsage(usage) : undefined,
    model: text(model),
    stopReason: text(stop_reason),
    billing: readBilling(fields(usage)),
  }),
  readStream: () => new MessagesStreamReader(),
  errorEvent: (body) => `event: error\ndata: ${JSON.stringify(body)}\n\n`,
};
