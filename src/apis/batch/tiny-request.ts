import type { JsonObject } from "../../util/json.js";
import { CHAT_PATH } from "./request-body.js";

/** The least that OpenAI's Responses takes. */
const OUTPUT_TOKENS = 16;

/** The cheapest calls that could prove a model, the likeliest to suit it first. */
export function tinyRequests(model: string): { path: string; body: JsonObject }[] {
  const bare = model.slice(model.indexOf("/") + 1);
  if (/embed/i.test(bare)) {
    return [
      { path: "/v1/embeddings", body: { model, input: "OK" } },
      { path: `/v1beta/models/${model}:embedContent`, body: { content: { parts: [{ text: "OK" }] } } },
    ];
  }
  const messages = [{ role: "user", content: "Say OK." }];
  return [{ path: CHAT_PATH, body: { model, messages, max_completion_tokens: OUTPUT_TOKENS } }];
}
