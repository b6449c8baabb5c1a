import type { Issuer } from "./issuer.js";
import type { ReceivedRequest, Reply, ToolCall, Usage } from "./types.js";

/** The text of a healthy answer. Its characters take from one to four bytes, to catch careless decoding. */
export const DEFAULT_TEXT = "The café in 東京 stayed open all night — despite the storm 🌊.";

const BYTES_PER_TOKEN = 4;
const ARGUMENT_PIECES = 5;

/** A reply with its defaults filled in, ready for any API to render. */
export interface Answer {
  request: ReceivedRequest;
  issuer: Issuer;
  /** Without the prefix that each API gives it. */
  id: string;
  model: string;
  text: string;
  thinking: string | undefined;
  toolCalls: ToolCall[];
  stop: NonNullable<Reply["stop"]>;
  usage: Usage;
}

export function composeAnswer(reply: Reply, request: ReceivedRequest, issuer: Issuer): Answer {
  const { thinking, toolCalls = [], stop = "end", usage = {} } = reply;
  const text = reply.text ?? (toolCalls.length > 0 ? "" : DEFAULT_TEXT);
  const written = text + toolCalls.map((call) => JSON.stringify(call)).join("");
  const generates = request.api !== "embeddings" && request.api !== "other";
  const {
    cacheReadTokens = 0,
    cacheWriteTokens = 0,
    reasoningTokens = Math.min(tokensIn(thinking ?? ""), usage.outputTokens ?? Infinity),
    inputTokens = tokensIn(request.raw) + cacheReadTokens + cacheWriteTokens,
    outputTokens = generates ? tokensIn(written) + reasoningTokens : 0,
  } = usage;
  return {
    request,
    issuer,
    id: issuer.id(""),
    model: request.model ?? "unknown",
    text,
    thinking,
    toolCalls,
    stop,
    usage: { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens },
  };
}

function tokensIn(text: string | Buffer): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** Splits text into deltas as a model does: each word with the space before it. */
export function wordsOf(text: string): string[] {
  return text.match(/\s*\S+|\s+/g) ?? [];
}

/** Splits a tool call's JSON into deltas, with no regard for its syntax. */
export function piecesOf(json: string): string[] {
  const characters = [...json];
  const count = Math.min(ARGUMENT_PIECES, characters.length);
  const edge = (piece: number) => Math.floor((piece * characters.length) / count);
  return Array.from({ length: count }, (_, piece) => characters.slice(edge(piece), edge(piece + 1)).join(""));
}

/** A unit vector that depends only on the input, and is the same as 32-bit floats and as JSON. */
export function embeddingOf(input: unknown, dimensions = 8): number[] {
  let state = 0;
  for (const byte of Buffer.from(JSON.stringify(input))) state = (Math.imul(state, 31) + byte) | 0;
  const vector = Array.from({ length: dimensions }, (_, index) => Math.sin(state * (index + 1) + 1));
  const length = Math.sqrt(vector.reduce((sum, value) => sum + value * value, 0));
  return vector.map((value) => Math.fround(value / length));
}
