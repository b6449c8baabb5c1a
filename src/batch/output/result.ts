import { ID_FIELD } from "../../apis/batch/request-line.js";
import { formatResultLine, RESULT_PREFIX, readResultLine } from "../../apis/batch/result-line.js";
import { NO_USAGE, type Usage } from "../../apis/usage.js";
import type { PlainError } from "../../apis/wire-api.js";
import { count, fields, type JsonObject, parseJson, text } from "../../util/json.js";
import { patchJson } from "../../util/json-patch.js";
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
  /** The cap that the command line gave it. */
  readonly maxTokens?: number | null | undefined;
  /** What is wrong with its answer. */
  readonly flaw?: string;
}

/** What a later run needs of a result. */
export interface SavedResult {
  readonly id: string | number;
  readonly fingerprint: string;
  readonly isAnswer: boolean;
  readonly body: unknown;
  readonly error: JsonObject;
  /** How many tokens it had room for, as far as is known. */
  readonly cap: number;
  readonly costUsd: number | null;
}

export function formatResult(result: LineResult): string {
  const { id, status, requestId, body, error, usage } = result;
  const extra = {
    flaw: result.flaw,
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
    max_tokens: result.maxTokens ?? undefined,
    line: result.line,
    fingerprint: result.fingerprint,
  };
  return formatResultLine({ id, response: { status, requestId, body }, error }, extra);
}

/** For a line that no model has seen. */
export function unsentResult(
  { id, line }: LineIdentity,
  fingerprint: string,
  { status, code, message }: PlainError,
): LineResult {
  const unsent = { requestId: undefined, body: "null", target: "", attempts: 0, usage: NO_USAGE, costUsd: 0 };
  return { id, line, fingerprint, status, error: { code, message }, ...unsent };
}

/** A saved result, for a line that has moved. */
export function withIdentity(source: string, { id, line }: LineIdentity): string {
  return patchJson(source, fields(parseJson(source)), { [ID_FIELD]: id, line });
}

export function formatBadLine({ id, line, problem }: BadLine): string {
  return formatResultLine({ id, response: null, error: { code: "bad_line", message: problem } }, { line });
}

/** `undefined` for text that is not a whole result. */
export function readResult(source: string): SavedResult | undefined {
  const line = fields(parseJson(source));
  const { id, isAnswer, body, error } = readResultLine(line);
  const fingerprint = text(line.fingerprint);
  if (!fingerprint || !isId(id)) return undefined;
  const cap = count(line.max_tokens ?? fields(line.usage).output_tokens);
  const costUsd = typeof line.cost_usd === "number" ? line.cost_usd : null;
  return { id, fingerprint, isAnswer, body, error, cap, costUsd };
}

/** Whether this could be what a crash left of a result. After a power cut, its end may read as zeros. */
export function isTornResult(source: string): boolean {
  return (
    parseJson(source) === undefined &&
    RESULT_PREFIX.startsWith(source.slice(0, RESULT_PREFIX.length).replace(/\0+$/, ""))
  );
}
