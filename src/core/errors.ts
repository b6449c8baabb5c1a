import type { Interruption, WaitDenied } from "./loop/outcome.js";

export type StormjibErrorCode = "circuit_open" | "timeout" | "queue_full" | "invalid_options" | "broken_stream";

/** A failure that Stormjib itself raises. Match on `code`; the message is for people. */
export class StormjibError extends Error {
  override readonly name = "StormjibError";
  readonly code: StormjibErrorCode;

  constructor(code: StormjibErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** Also recognises errors from another copy of the package, which `instanceof` would miss. */
export function isStormjibError(error: unknown): error is StormjibError {
  return error instanceof Error && error.name === "StormjibError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const TIMEOUTS = {
  attempt: "The attempt did not finish within",
  firstContent: "No content came within",
  response: "No response came within",
  idle: "The response was silent for",
};

const CAUSES = {
  lost_race: "Another attempt answered first.",
  abort: "The caller gave up.",
  deadline: "The call could not finish before its deadline.",
  circuit_open: "The circuit breaker is open after repeated failures.",
  paused: "The target asked for a pause that is longer than the call can wait.",
  rate_limited: "At the target's rate limit, this call's turn would not come before its deadline.",
  queue_full: "Too many calls are already waiting (limits.queue).",
};

export function explain(cause: Interruption | WaitDenied): string {
  if (cause.kind === "internal_error") return `The call failed on an unexpected error: ${messageOf(cause.error)}`;
  return cause.kind === "timeout" ? `${TIMEOUTS[cause.timeout]} ${cause.afterMs} ms.` : CAUSES[cause.kind];
}
