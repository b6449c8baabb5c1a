import { countTokens } from "./anthropic/count-tokens.js";
import { messages } from "./anthropic/messages.js";
import { BEDROCK_APIS } from "./bedrock/index.js";
import { type ErrorDialect, type HeaderMap, judge, type ProviderError } from "./failure.js";
import { countContents } from "./gemini/count-tokens.js";
import { embedContent } from "./gemini/embed.js";
import { generateContent } from "./gemini/generate.js";
import { interactions } from "./interactions/index.js";
import { CONVERSATION_HEADERS } from "./neutral/conversation.js";
import { chat } from "./openai/chat.js";
import { compaction } from "./openai/compaction.js";
import { countInput } from "./openai/count-tokens.js";
import { embeddings } from "./openai/embeddings.js";
import { responses } from "./openai/responses.js";
import { openai } from "./openai/vendor.js";
import type { Vendor, WireApi } from "./wire-api.js";

/** The registry. Where two could claim a request, or their vendors' rules an error, the earlier has it. */
const WIRE_APIS: readonly WireApi[] = [
  messages,
  countTokens,
  generateContent,
  embedContent,
  countContents,
  chat,
  responses,
  countInput,
  compaction,
  embeddings,
  interactions,
  ...BEDROCK_APIS,
];
const VENDORS = [...new Set(WIRE_APIS.map(({ vendor }) => vendor))];

/** An API that runs no model is read only where a request has no origin of its own to pass through to. */
export function wireApiAt(path: string, query: string, headers: HeaderMap, routesByModel = false): WireApi | undefined {
  return WIRE_APIS.find((api) => (routesByModel || !api.isFree) && api.serves(path, query, headers));
}

/** The APIs that run a model, by the names that records give them. */
export const MODEL_APIS: ReadonlyMap<string, WireApi> = new Map(
  WIRE_APIS.filter(({ isFree }) => !isFree).map((api) => [api.name, api]),
);

export function vendorOf(headers: HeaderMap): Vendor {
  return VENDORS.find((vendor) => vendor.recognises(headers)) ?? openai;
}

/** Whether some vendor's own clients send it this header. */
export function isClientHeader(name: string): boolean {
  return VENDORS.some(({ clientHeader }) => clientHeader.test(name)) || CONVERSATION_HEADERS.includes(name);
}

export function onlyReads(path: string): boolean {
  return VENDORS.some((vendor) => vendor.onlyReads(path));
}

/**
 * Every vendor's way of failing, as one. A proxy or a cloud often answers in one API with another's errors, and a
 * thrown error does not say where it came from; the vendors' codes and wordings do not collide.
 */
const ANY_ERRORS: ErrorDialect = {
  rules: VENDORS.flatMap(({ errors }) => errors.rules),
  statusOfCode: Object.assign({}, ...VENDORS.map(({ errors }) => errors.statusOfCode)),
  waitHintMs: (facts) => VENDORS.map(({ errors }) => errors.waitHintMs?.(facts)).find((ms) => ms !== undefined),
};

/** Judges an error by its body as well as its status, which is `undefined` for an error inside a 200. */
export function judgeError(status: number | undefined, headers: HeaderMap, body: unknown): ProviderError {
  return judge(ANY_ERRORS, status, headers, body);
}

/** For a door with no origin of its own: the path as its wire API knows it, if it is one that may be called at all. */
export function servedPath(pathname: string): string | undefined {
  for (const api of WIRE_APIS) {
    const path = api.servedPath?.(pathname);
    if (path) return path;
  }
  return undefined;
}

/** Whose format a client expects, even where its request is refused unread. */
export function vendorAt(pathname: string, headers: HeaderMap): Vendor {
  return VENDORS.find((vendor) => vendor.ownsPath?.(pathname)) ?? vendorOf(headers);
}

/** Why a JSON object that was posted to a served path makes no call. */
export function whatIsMissing(pathname: string): string {
  return VENDORS.map((vendor) => vendor.whatIsMissing?.(pathname)).find(Boolean) ?? 'The body must name a "model".';
}
