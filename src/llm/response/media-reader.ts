import { mediaFacts } from "../../apis/billing/media.js";
import { ByteQueue, decode } from "../../util/bytes.js";
import type { LlmFailure, LlmOutcome } from "../outcome.js";
import type { BodyReader, BodySink } from "./body-reader.js";
import { MOST_HELD_BYTES } from "./reply-limits.js";

/** Passes images or a transcript on as they come, and reads their usage at the end. */
export class MediaReader implements BodyReader {
  readonly #sink: BodySink;
  readonly #copy = new ByteQueue();

  constructor(sink: BodySink) {
    this.#sink = sink;
  }

  data(chunk: Uint8Array): undefined {
    if (this.#copy.size < MOST_HELD_BYTES) this.#copy.push(new Uint8Array(chunk));
    this.#sink.write(chunk);
  }

  end(): LlmOutcome {
    return { verdict: "ok", facts: mediaFacts(decode(this.#copy.take())) };
  }

  cut(cause: LlmFailure): LlmOutcome {
    return { ...cause, billed: true };
  }
}
