import type { Responder } from "./delivery/responder.js";
import type { LlmRequest } from "./request.js";

/** A door's hold on a call. Once the call has ended, its methods do nothing. */
export interface CallHandle {
  readonly attemptCount: number;
  /** An attempt is under way, as against waiting for its turn or for a retry. */
  readonly isAttempting: boolean;
  /** The caller has read what was written, and wants more. */
  resume(): void;
  abort(reason: unknown): void;
  /** For a call that several share: it may now run until this time on the clock, and no longer. */
  moveDeadline?(at: number): void;
}

/** Starts a call, which ends with exactly one `responder.finish`: perhaps before this returns. */
export type Handler = (request: LlmRequest, responder: Responder) => CallHandle;

/** Wraps a handler. It may change the request, stand between the call and its responder, or answer by itself. */
export type Layer = (next: Handler) => Handler;

/** For a call that was over as soon as it began. */
export const ENDED_CALL: CallHandle = { attemptCount: 0, isAttempting: false, resume() {}, abort() {} };
