import type { AnswerFacts } from "../../apis/wire-api.js";
import type { LlmFailure, LlmOutcome } from "../outcome.js";

/** Reads the body of one response, and says how the attempt turned out. */
export interface BodyReader {
  /** For a stream, a guess at the tokens of output so far. */
  readonly outputSeen?: number;
  /** For a stream, what the provider has said of it so far. */
  facts?(): AnswerFacts;
  /** Returns an outcome as soon as it is certain. */
  data(chunk: Uint8Array): LlmOutcome | undefined;
  /** The body ended as HTTP says that it should. */
  end(): LlmOutcome;
  /** The body will not go on. `cause` stands unless what has already come says more. */
  cut(cause: LlmFailure): LlmOutcome;
}

/** Where a reader sends a body that is passed on as it arrives. */
export interface BodySink {
  /** The answer has begun, although it may still be held back. */
  content(): void;
  /** From here on the caller has this attempt's response, and no other can replace it. */
  commit(): void;
  /** It commits. */
  write(chunk: Uint8Array): void;
  /** The last event has come, so the end of the body is not worth a long wait. */
  closing(): void;
}
