import { type Answer, wordsOf } from "../answer.js";
import { reject } from "../validation.js";
import { content, type Endpoint, framing, type StreamEvent } from "../wire.js";
import { gemini } from "./errors.js";
import { validateGenerate, versionOf } from "./rules.js";

const FINISH_REASONS = { end: "STOP", length: "MAX_TOKENS", refusal: "SAFETY" };

const frame = (data: object) => `data: ${JSON.stringify(data)}\r\n\r\n`;

export const generateContent: Endpoint = { api: "gemini", vendor: gemini, validate: validateGenerate, body };

export const streamGenerateContent: Endpoint = {
  ...generateContent,
  // Without `alt=sse`, a stream is one JSON array.
  body: (answer) => [body(answer)],
  stream: { events, failure: (failure) => frame(failure.body) },
};

function body(answer: Answer): object {
  const { thinking, text } = answer;
  const parts: object[] = thinking ? [{ text: thinking, thought: true }] : [];
  if (text) parts.push({ text, thoughtSignature: textSignatureOf(answer) });
  return lastChunk(answer, [...parts, ...callsOf(answer)]);
}

function* events(answer: Answer): Generator<StreamEvent> {
  const { inputTokens } = answer.usage;
  const usage = { promptTokenCount: inputTokens, totalTokenCount: inputTokens };
  const delta = (part: object) => content(frame(chunk(answer, [part], usage)));
  for (const text of wordsOf(answer.thinking ?? "")) yield delta({ text, thought: true });
  for (const text of wordsOf(answer.text)) yield delta({ text });
  for (const call of callsOf(answer)) yield delta(call);
  yield framing(frame(lastChunk(answer, [{ text: "", thoughtSignature: textSignatureOf(answer) }])));
}

/** The signature goes on the first call or, with no calls, on the end of the text. From Gemini 3, calls always have one. */
function callsOf({ issuer, model, thinking, toolCalls }: Answer): object[] {
  const signed = thinking !== undefined || versionOf(model) >= 3;
  return toolCalls.map(({ name, input }, index) => ({
    functionCall: { name, args: input },
    thoughtSignature: signed && index === 0 ? issuer.signature("gemini") : undefined,
  }));
}

function textSignatureOf({ issuer, thinking, toolCalls }: Answer): string | undefined {
  return thinking !== undefined && toolCalls.length === 0 ? issuer.signature("gemini") : undefined;
}

function chunk({ id, model }: Answer, parts: object[], usageMetadata: object, finishReason?: string): object {
  const candidate = { content: { parts, role: "model" }, finishReason, index: 0 };
  return { candidates: [candidate], usageMetadata, modelVersion: model, responseId: id };
}

/** Gemini alone leaves reasoning out of its output count, and like any protobuf it omits zeros. */
function lastChunk(answer: Answer, parts: object[]): object {
  const { inputTokens, outputTokens, cacheReadTokens, reasoningTokens } = answer.usage;
  const usage = {
    promptTokenCount: inputTokens,
    candidatesTokenCount: Math.max(0, outputTokens - reasoningTokens) || undefined,
    totalTokenCount: inputTokens + outputTokens,
    cachedContentTokenCount: cacheReadTokens || undefined,
    thoughtsTokenCount: reasoningTokens || undefined,
  };
  return chunk(answer, parts, usage, FINISH_REASONS[answer.stop]);
}

export const countContents: Endpoint = {
  api: "other",
  vendor: gemini,
  validate({ body }) {
    if (!body?.contents && !body?.generateContentRequest) reject("contents is not specified");
  },
  body: ({ usage }) => ({ totalTokens: usage.inputTokens }),
};
