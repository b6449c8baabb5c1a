import { count, fields, items, type JsonObject, numberIn, someObject, text } from "../../util/json.js";
import { sse } from "../sse.js";
import { interactionsState } from "../state/stored-state.js";
import type { WireApi } from "../wire-api.js";
import { errorIn, facts, InteractionStreamReader, readTier } from "./answer.js";
import { inspector } from "./contents.js";
import { PATH, vendor } from "./vendor.js";

/** Tools that the caller runs. The provider runs any other. */
const CLIENT_TOOLS = new Set<unknown>(["function", "computer_use"]);

/** The provider's tools that only read. */
const READING_TOOLS = new Set<unknown>(["google_search", "google_maps", "url_context", "file_search", "retrieval"]);

const serverTools = ({ tools }: JsonObject) =>
  items(tools)
    .map(fields)
    .filter(({ type }) => !CLIENT_TOOLS.has(type));
const isFileReference = ({ uri }: JsonObject) => text(uri)?.includes("/files/") ?? false;

/** Gemini's Interactions API. It has no codec, so it falls back only to other Gemini targets. */
export const interactions: WireApi = {
  name: "interactions",
  operation: "generate_content",
  vendor,
  framing: sse,
  inspector,

  serves: (path) => PATH.test(path),
  servedPath: (pathname) => (/^\/v1(beta)?\/interactions$/.test(pathname) ? pathname : undefined),
  // An agent names no model, and does work of its own choosing, so its request passes through unread.
  intent(path, body) {
    const model = text(body.model)?.replace(/^models\//, "");
    return model === undefined ? undefined : { model, stream: body.stream === true, pathStart: path.search(PATH) };
  },
  address: ({ model, callerPath }) => ({
    path: `/${PATH.exec(callerPath)?.[1] ?? "v1beta"}/interactions`,
    patch: { model },
  }),
  usesServerTools: (body) => body.environment != null || serverTools(body).length > 0,
  hasSideEffects: (body) =>
    body.background === true ||
    (body.environment ?? body.webhook_config) != null ||
    serverTools(body).some(({ type }) => !READING_TOOLS.has(type)),
  storedState: interactionsState,
  usesStoredState: (body) =>
    (body.previous_interaction_id ?? body.cached_content ?? body.continuation_token ?? body.environment) != null ||
    someObject(body, isFileReference),
  // Its result is fetched later, with the caller's own key.
  isBoundToAccount: (_headers, body) => body.background === true,
  cacheWrite: () => "none",
  demand: (body) => ({
    outputCap: count(fields(body.generation_config).max_output_tokens) || undefined,
    capName: "generation_config.max_output_tokens",
    choices: 1,
    runsInBackground: body.background === true,
    tier: readTier(body),
    imageTokens: 10_000,
    wantsAudio:
      items(body.response_modalities).includes("audio") ||
      [body.response_format].flat().some((format) => fields(format).type === "audio"),
  }),
  capAt: (tokens) => ({ generation_config: { max_output_tokens: tokens } }),
  parameters(body) {
    const { max_output_tokens, temperature, top_p } = fields(body.generation_config);
    return { maxTokens: numberIn(max_output_tokens), temperature: numberIn(temperature), topP: numberIn(top_p) };
  },

  wholeness: { isWhole: ({ status }) => typeof status === "string" },
  facts,
  readStream: () => new InteractionStreamReader(),
  errorIn,
  errorEvent: ({ error }) => `event: error\ndata: ${JSON.stringify({ event_type: "error", error })}\n\n`,
};
