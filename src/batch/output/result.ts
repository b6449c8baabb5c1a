import type { Usage } from "../../apis/wire-api.js";
import { fields, parseJson, text } from "../../util/json.js";
import { type BadLine, isId, type LineIdentity } from "../input/entry.js";

/** How every line that we write begins. */
const OPENING = '{"custom_id":';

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
  const { id, status, requestId = null, body, usage } = result;
  // The provider's own text, since writing it anew could round its numbers. In JSON a line break is only ever spacing.
  const json = parseJson(body) === undefined ? JSON.stringify(body) : body.replace(/[\r\n]\s*/g, "");
  const response = `{"status_code":${status},"request_id":${JSON.stringify(requestId)},"body":${json}}`;
  const rest = JSON.stringify({
    error: result.error,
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
  });
  return `${OPENING}${JSON.stringify(id)},"response":${response},${rest.slice(1)}`;
}

export function formatBadLine({ id, line, problem }: BadLine): string {
  return JSON.stringify({ custom_id: id, response: null, error: { code: "bad_line", message: problem }, line });
}

/** `undefined` for text that is not a whole result. */
export function readResult(source: string): SavedResult | undefined {
  const { custom_id: id, error, cost_usd: cost, fingerprint: saved } = fields(parseJson(source));
  const fingerprint = text(saved);
  if (!fingerprint || !isId(id)) return undefined;
  return { id, fingerprint, isAnswer: error === null, costUsd: typeof cost === "number" ? cost : null };
}

/** Whether this could be what a crash left of a result. After a power cut, its end may read as zeros. */
export function isTornResult(source: string): boolean {
  return parseJson(source) === undefined && OPENING.startsWith(source.slice(0, OPENING.length).replace(/\0+$/, ""));
}
