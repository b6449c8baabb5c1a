import { type Attributes, type Context, context, SpanKind, type Tracer, trace } from "@opentelemetry/api";
import type { AttemptRecord, CallRecord } from "../../llm/record/records.js";
import { clip } from "../../util/clip.js";
import { attemptAttributes, errorTypeOf, type Service, serverAt, serviceOf } from "./conventions.js";
import { endSpan } from "./end-span.js";

/** Writes a finished call's span, with a child for each attempt, at their true times and under the active span. */
export function writeCallSpans(
  tracer: Tracer,
  record: CallRecord,
  isLatest: boolean,
  content?: () => Attributes,
): void {
  const service = serviceOf(record, isLatest);
  const name = service.operation ? `${service.operation} ${clip(record.requestedModel)}` : "stormjib.call";
  const attributes = requestAttributes(record, service);
  const span = tracer.startSpan(name, { kind: SpanKind.CLIENT, startTime: record.startedAt, attributes });
  if (!span.isRecording()) return;
  const parent = trace.setSpan(context.active(), span);
  for (const [index, attempt] of record.attempts.entries()) {
    writeAttemptSpan(tracer, attempt, index, record.startedAt + attempt.offsetMs, parent);
  }
  if (service.operation) {
    span.setAttributes(responseAttributes(record, isLatest));
    if (content) span.setAttributes(content());
  }
  endSpan(span, outcomeAttributes(record), record.startedAt + record.durationMs);
}

function writeAttemptSpan(tracer: Tracer, attempt: AttemptRecord, index: number, startTime: number, parent: Context) {
  const server = serverAt(attempt.origin);
  const span = tracer.startSpan(`attempt ${clip(attempt.target)}`, { kind: SpanKind.CLIENT, startTime }, parent);
  // Tokens and cost go by other names than the call's, so that a sum over a trace counts nothing twice.
  const attributes = {
    "server.address": server?.address,
    "server.port": server?.port,
    "http.request.resend_count": index || undefined,
    "stormjib.request_id": clip(attempt.requestId),
    "stormjib.hedge": attempt.hedge || undefined,
    "stormjib.attempt.input_tokens": attempt.usage?.inputTokens,
    "stormjib.attempt.output_tokens": attempt.usage?.outputTokens,
    "stormjib.attempt.cost_usd": attempt.costUsd ?? undefined,
  };
  span.setAttributes(attributes);
  endSpan(span, attemptAttributes(attempt, index + 1), startTime + attempt.durationMs);
}

/** What a sampler gets to see. */
function requestAttributes(record: CallRecord, { operation, provider, server }: Service): Attributes {
  return {
    "gen_ai.operation.name": operation,
    "gen_ai.provider.name": provider,
    "gen_ai.request.model": clip(record.requestedModel),
    "gen_ai.request.stream": record.stream || undefined,
    "gen_ai.request.max_tokens": record.parameters?.maxTokens,
    "gen_ai.request.temperature": record.parameters?.temperature,
    "gen_ai.request.top_p": record.parameters?.topP,
    "server.address": server?.address,
    "server.port": server?.port,
    "stormjib.call_id": record.id,
    "stormjib.tenant": clip(record.tenant),
    "stormjib.outcome": record.outcome,
  };
}

function responseAttributes(record: CallRecord, isLatest: boolean): Attributes {
  const { usage, firstContentMs, outcome } = record;
  const finishReason = outcome !== "ok" && firstContentMs !== undefined ? "error" : clip(record.stopReason);
  const wasCounted = outcome === "ok" || usage.inputTokens > 0;
  return {
    "gen_ai.response.id": clip(record.responseId),
    "gen_ai.response.model": clip(record.model),
    "gen_ai.response.finish_reasons": finishReason ? [finishReason] : undefined,
    "gen_ai.response.time_to_first_chunk":
      record.stream && firstContentMs !== undefined ? firstContentMs / 1000 : undefined,
    "gen_ai.usage.input_tokens": wasCounted ? usage.inputTokens : undefined,
    "gen_ai.usage.output_tokens": wasCounted ? usage.outputTokens : undefined,
    "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens || undefined,
    [`gen_ai.usage.${isLatest ? "cache_write" : "cache_creation"}.input_tokens`]: usage.cacheWriteTokens || undefined,
    "gen_ai.usage.reasoning.output_tokens": usage.reasoningTokens || undefined,
  };
}

function outcomeAttributes(record: CallRecord): Attributes {
  const { skipped, dropped } = record;
  return {
    "error.type": errorTypeOf(record),
    "http.response.status_code": record.status,
    "stormjib.target": clip(record.target),
    "stormjib.fell_back_from": clip(record.fellBackFrom),
    "stormjib.attempts": record.attempts.length,
    "stormjib.cost_usd": record.costUsd ?? undefined,
    "stormjib.cache": record.cache,
    "stormjib.saved_usd": record.savedUsd ?? undefined,
    "stormjib.estimated": record.estimated || undefined,
    "stormjib.skipped":
      skipped.length > 0 ? skipped.map(({ target, reason }) => `${clip(target)}: ${reason}`) : undefined,
    "stormjib.dropped": dropped.length > 0 ? dropped.slice(0, 32).map((hint) => clip(hint)) : undefined,
  };
}
