import { formatResultLine, RESULT_PREFIX, readResultLine } from "../../apis/batch/result-line.js";
import type { Usage } from "../../apis/usage.js";
import { fields, parseJson, text } from "../../util/json.js";
import { type BadLine, isId, type LineIdentity } from "../input/entry.js";

/** The result of one input line. */
export interface LineResult extends LineIdentity {
  readonly fingerprint: string;
  readonly status: number;
  readonly requestId: string | undefined;
  readonly body: string;
  readonly error: { readonly code: string; readonly message: string } | null;
  readonly target: string;
  readonly attempts: number;
  readonly usage: Usage;
  readonly costUsd: number | null;
}

/** What a later run needs of a result. */
export interface SavedResult {
  readonly id: string | number;
  readonly fingerprint: string;
  readonly isAnswer: boolean;
  readonly costUsd: number | null;
}

export function formatResult(result: LineResult): string {
  const { id, status, requestId, body, error, usage } = result;
  const extra = {
    target: result.target,
    attempts: result.attempts,
    usage: {
      input_tokens: usage.inputTokens,
      output_tokens: usage.outputTokens,
      cache_read_tokens: usage.cacheReadTokens,
      cache_write_tokens: usage.cacheWriteTokens,
      reasoning_tokens: usage.reasoningTokens,
    },
    cost_usd: result.costUsd,
    line: result.line,
    fingerprint: result.fingerprint,
  };
  return formatResultLine({ id, response: { status, requestId, body }, error }, extra);
}

export function formatBadLine({ id, line, problem }: BadLine): string {
  return formatResultLine({ id, response: null, error: { code: "bad_line", message: problem } }, { line });
}

/** `undefined` for text that is not a whole result. */
export function readResult(source: string): SavedResult | undefined {
  const line = fields(parseJson(source));
  const { id, isAnswer } = readResultLine(line);
  const fingerprint = text(line.fingerprint);
  if (!fingerprint || !isId(id)) return undefined;
  return { id, fingerprint, isAnswer, costUsd: typeof line.cost_usd === "number" ? line.cost_usd : null };
}

/** Whether this could be what a crash left of a result. After a power cut, its end may read as zeros. */
export function isTornResult(source: string): boolean {
  return (
    parseJson(source) === undefined &&
    RESULT_PREFIX.startsWith(source.slice(0, RESULT_PREFIX.length).replace(/\0+$/, ""))
  );
}
