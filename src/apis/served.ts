import { anthropic } from "./anthropic/vendor.js";
import type { HeaderMap } from "./failure.js";
import { gemini } from "./gemini/vendor.js";
import { vendorOf } from "./index.js";
import type { Vendor } from "./wire-api.js";

const FIXED_PATHS = new Set([
  "/v1/messages",
  "/v1/messages/count_tokens",
  "/v1/chat/completions",
  "/v1/responses",
  "/v1/embeddings",
]);
/** Some clients leave `models/` out of a name that has a slash of its own, as `provider/model` does. */
const GEMINI_PATH =
  /^\/(v1|v1beta)\/(?:models\/)?(.+):(generateContent|streamGenerateContent|embedContent|batchEmbedContents)$/;

/** For a door with no origin of its own: the path as its wire API knows it, if it is one that may be called at all. */
export function servedPath(pathname: string): string | undefined {
  if (FIXED_PATHS.has(pathname)) return pathname;
  const [, version, model, method] = GEMINI_PATH.exec(pathname) ?? [];
  return model && `/${version}/models/${model.replaceAll("/", "%2F").replaceAll(":", "%3A")}:${method}`;
}

/** Whose format a client expects, even where its request is refused unread. */
export function vendorAt(pathname: string, headers: HeaderMap): Vendor {
  if (pathname.startsWith("/v1/messages")) return anthropic;
  return pathname.startsWith("/v1beta/") || GEMINI_PATH.test(pathname) ? gemini : vendorOf(headers);
}

/** Why a JSON object that was posted to a served path makes no call. */
export function whatIsMissing(pathname: string): string {
  return pathname.endsWith(":streamGenerateContent")
    ? "A stream is served only as server-sent events: add ?alt=sse."
    : 'The body must name a "model".';
}
