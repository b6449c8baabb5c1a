import type { JsonObject } from "../../util/json.js";
import { merge, patchJson } from "../../util/json-patch.js";

export const CHAT_PATH = "/v1/chat/completions";
export const MESSAGES_PATH = "/v1/messages";
export const RESPONSES_PATH = "/v1/responses";
const EMBEDDINGS_PATH = "/v1/embeddings";
/** The endpoints that a line of a batch file may call. */
export const BATCH_PATHS = [CHAT_PATH, RESPONSES_PATH, EMBEDDINGS_PATH, MESSAGES_PATH];

/** The model that a body names, unchecked. */
export const modelIn = (body: JsonObject): unknown => body.model;

/** Sets the model and turns streaming off. `source` is the text of `body`, and the rest of it is kept as written. */
export function unstreamedBody(source: string, body: JsonObject, model: string) {
  const patch = { model, stream: null, stream_options: null };
  return { source: patchJson(source, body, patch), parsed: merge(body, patch) as JsonObject };
}
