import { anthropic } from "./anthropic/errors.js";
import { countTokens, messages } from "./anthropic/messages.js";
import { batchEmbedContents, embedContent } from "./gemini/embeddings.js";
import { gemini } from "./gemini/errors.js";
import { countContents, generateContent, streamGenerateContent } from "./gemini/generate.js";
import { chat } from "./openai/chat.js";
import { embeddings } from "./openai/embeddings.js";
import { openai } from "./openai/errors.js";
import { compact, inputTokens, responses } from "./openai/responses.js";
import type { ReceivedRequest } from "./types.js";
import type { Endpoint, Vendor } from "./wire.js";

const BY_SUFFIX: [string, Endpoint][] = [
  ["/v1/messages", messages],
  ["/v1/messages/count_tokens", countTokens],
  ["/chat/completions", chat],
  ["/responses", responses],
  ["/responses/input_tokens", inputTokens],
  ["/responses/compact", compact],
  [":countTokens", countContents],
  ["/embeddings", embeddings],
  [":generateContent", generateContent],
  [":streamGenerateContent", streamGenerateContent],
  [":embedContent", embedContent],
  [":batchEmbedContents", batchEmbedContents],
];

export function endpointAt(method: string, pathname: string): Endpoint | undefined {
  return method === "POST" ? BY_SUFFIX.find(([suffix]) => pathname.endsWith(suffix))?.[1] : undefined;
}

/** Whose errors to use on a path that is no endpoint, going by what each vendor's clients send. */
export function likelyVendor({ headers, path }: ReceivedRequest): Vendor {
  if (headers["anthropic-version"]) return anthropic;
  return headers["x-goog-api-key"] || /\/v1beta\/|[?&]key=/.test(path) ? gemini : openai;
}
