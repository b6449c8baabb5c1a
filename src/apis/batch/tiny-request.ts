import type { JsonObject } from "../../util/json.js";
import { CHAT_PATH } from "./request-body.js";

/** The least that OpenAI's Responses takes. */
const OUTPUT_TOKENS = 16;

/** The cheapest calls that could prove a target, the likeliest to suit it first. `model` is the name to ask for. */
export function tinyRequests(target: string, model: string): { path: string; body: JsonObject }[] {
  if (/\/.*embed/i.test(target)) {
    return [
      { path: "/v1/embeddings", body: { model, input: "OK" } },
      { path: `/v1beta/models/${model}:embedContent`, body: { content: { parts: [{ text: "OK" }] } } },
    ];
  }
  const messages = [{ role: "user", content: "Say OK." }];
  return [{ path: CHAT_PATH, body: { model, messages, max_completion_tokens: OUTPUT_TOKENS } }];
}
