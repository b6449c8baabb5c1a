import type { Usage } from "../../../apis/usage.js";
import type { CallRecord } from "../../../llm/record/records.js";
import { errorTypeOf } from "../conventions.js";
import { type Instruments, type Labels, metric, SECOND_BOUNDS, TOKEN_BOUNDS } from "./instruments.js";

/** Each count of `Usage`: its `stormjib.token.kind`, and its name in the latest conventions. */
export const TOKEN_KINDS = [
  ["inputTokens", "input", "input_tokens"],
  ["outputTokens", "output", "output_tokens"],
  ["cacheReadTokens", "cache_read", "cache_read.input_tokens"],
  ["cacheWriteTokens", "cache_write", "cache_write.input_tokens"],
  ["reasoningTokens", "reasoning", "reasoning.output_tokens"],
] as const;

/** The metrics of the GenAI conventions. They describe a call as its caller saw it, retries included. */
export function genAiMetrics(
  instruments: Instruments,
  isLatest: boolean,
): (record: CallRecord, labels: Labels) => void {
  const prefix = isLatest ? "gen_ai.client.inference" : "gen_ai.client.operation";
  const seconds = (name: string, description: string) =>
    instruments.histogram(metric(`${prefix}.${name}`, "s", description), SECOND_BOUNDS);
  const duration = seconds("duration", "From the start of a call to the end of its body.");
  const firstChunk = seconds("time_to_first_chunk", "From the start of a streamed call to its first content.");
  const tokens = isLatest ? latestTokens(instruments) : tokenUsage(instruments);
  return (record, labels) => {
    duration(record.durationMs / 1000, { "error.type": errorTypeOf(record), ...labels });
    if (record.stream && record.firstContentMs !== undefined) firstChunk(record.firstContentMs / 1000, labels);
    if (record.usage.inputTokens > 0 || record.usage.outputTokens > 0) tokens(record.usage, labels);
  };
}

function tokenUsage(instruments: Instruments): (usage: Usage, labels: Labels) => void {
  const tokens = instruments.histogram(
    metric("gen_ai.client.token.usage", "{token}", "Tokens in a call."),
    TOKEN_BOUNDS,
  );
  return (usage, labels) => {
    tokens(usage.inputTokens, { "gen_ai.token.type": "input", ...labels });
    tokens(usage.outputTokens, { "gen_ai.token.type": "output", ...labels });
  };
}

function latestTokens(instruments: Instruments): (usage: Usage, labels: Labels) => void {
  const perCall = (side: string) =>
    instruments.histogram(
      metric(`gen_ai.client.inference.operation.${side}_tokens`, "{token}", `Tokens in a call's ${side}.`),
      TOKEN_BOUNDS,
    );
  const [input, output] = [perCall("input"), perCall("output")];
  const totals = TOKEN_KINDS.map(([field, kind, name]) => ({
    field,
    add: instruments.counter(metric(`gen_ai.client.inference.usage.${name}`, "{token}", `Tokens of the kind ${kind}.`)),
  }));
  return (usage, labels) => {
    input(usage.inputTokens, labels);
    output(usage.outputTokens, labels);
    const withModality = { "gen_ai.token.modality": "unknown", ...labels };
    for (const { field, add } of totals) if (usage[field] > 0) add(usage[field], withModality);
  };
}
