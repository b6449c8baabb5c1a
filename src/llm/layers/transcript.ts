import { CREDENTIAL_HEADERS } from "../../apis/headers.js";
import type { HttpHead } from "../../transport/transport.js";
import { ByteQueue } from "../../util/bytes.js";
import { ForwardingResponder, type Responder } from "../delivery/responder.js";
import type { Layer } from "../handler.js";
import type { CallRecord } from "../record/records.js";
import type { LlmRequest } from "../request.js";
import type { RoutePlan } from "../routing/plan.js";

/** The one event that holds content. It is a symbol so that `jib.on` cannot name it. */
export const TRANSCRIPT = Symbol("transcript");

const MOST_ANSWER_BYTES = 4 * 1024 * 1024;

/** What was asked and answered in one call. */
export interface Transcript {
  readonly record: CallRecord;
  readonly request: LlmRequest;
  /** The body as the caller got it, or `undefined` if it was too long to keep. */
  readonly answer: Uint8Array | undefined;
  /** The keys that the call came with or may have been sent with. */
  readonly secrets: readonly string[];
}

export interface TranscriptListener {
  /** Asked as each call begins. */
  isListening(): boolean;
  onTranscript(transcript: Transcript): void;
}

/** Keeps a copy of each answer, for as long as somebody listens. */
export const transcriptLayer =
  (listener: TranscriptListener, plan: (request: LlmRequest) => RoutePlan): Layer =>
  (next) =>
  (request, responder) => {
    if (!listener.isListening()) return next(request, responder);
    const given = CREDENTIAL_HEADERS.map((name) => request.http.headers[name]);
    const sent = plan(request).targets.map(({ credential }) => credential);
    const secrets = [request.credential, ...given, ...sent].filter((secret) => typeof secret === "string");
    const onAnswer: OnAnswer = (record, answer) => listener.onTranscript({ record, request, answer, secrets });
    return next(request, new AnswerCopier(responder, onAnswer));
  };

type OnAnswer = (record: CallRecord, answer: Uint8Array | undefined) => void;

class AnswerCopier extends ForwardingResponder {
  readonly #onAnswer: OnAnswer;
  readonly #bytes = new ByteQueue();
  #answerBytes = 0;

  constructor(next: Responder, onAnswer: OnAnswer) {
    super(next);
    this.#onAnswer = onAnswer;
  }

  override send(head: HttpHead, body: Uint8Array): void {
    this.#keep(body);
    super.send(head, body);
  }

  override write(chunk: Uint8Array): boolean {
    this.#keep(chunk);
    return super.write(chunk);
  }

  override finish(record: CallRecord): void {
    this.#onAnswer(record, this.#answerBytes > MOST_ANSWER_BYTES ? undefined : this.#bytes.take());
    super.finish(record);
  }

  #keep(chunk: Uint8Array): void {
    this.#answerBytes += chunk.length;
    if (this.#answerBytes <= MOST_ANSWER_BYTES) this.#bytes.push(new Uint8Array(chunk));
  }
}
