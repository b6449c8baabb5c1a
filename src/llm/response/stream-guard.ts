import type { EventCursor, Framer, StreamEvent } from "../../apis/framing.js";
import { judgeError } from "../../apis/index.js";
import { likelyOutputTokens, tokensOfQuoted } from "../../apis/prompt-size.js";
import type { AnswerFacts, EventKind, StreamReader, WireApi } from "../../apis/wire-api.js";
import type { HttpHead } from "../../transport/transport.js";
import { ByteQueue, encode } from "../../util/bytes.js";
import { isObject, isTooDense, type JsonObject, parseJson } from "../../util/json.js";
import { broken, type LlmFailure, type LlmOutcome, reportedInside, tooDense, tooLarge } from "../outcome.js";
import type { BodyReader, BodySink } from "./body-reader.js";
import { MOST_HELD_BYTES, MOST_PASSED_BYTES } from "./reply-limits.js";
import type { StreamTranslator } from "./stream-translator.js";

/** Data that a proxy sends only to show that it lives: a comment, or nothing. It is left out, as clients trip on it. */
const FILLER = /^\s*(:|(null|"")?\s*$)/;
/** The same, for an event that has a name and no JSON. */
const PING = /^(ping|keep[-_]?alive|heartbeat)$/i;

export interface StreamTerms {
  readonly api: WireApi;
  /** As the target got it. */
  readonly request: JsonObject;
  readonly buffering: boolean;
  /** Nothing is passed on, and the outcome has the whole stream as its reply. */
  readonly isJudged?: boolean | undefined;
  /** Sees every event, and may end the attempt. */
  readonly watch?: ((data: unknown) => LlmFailure | undefined) | undefined;
  /** Usage was asked for by us and not by the caller, whose code may not expect its event. */
  readonly hidesUsage?: boolean | undefined;
  /** It is the rest of an answer, which may have had nothing left to say. */
  readonly isContinued?: boolean | undefined;
  /** Rewrites the events. Without one, they pass byte for byte. */
  readonly translator?: StreamTranslator | undefined;
  /** For a caller that takes the events in other frames. */
  readonly reframe?: ((events: Uint8Array) => Uint8Array) | undefined;
}

/**
 * Watches an answer's stream. It holds the opening events until the first content (or, when buffering, everything
 * until the end), passes the rest on, and calls it a success only on the API's own proof.
 */
export class StreamGuard implements BodyReader {
  readonly #terms: StreamTerms;
  readonly #reader: StreamReader;
  readonly #head: HttpHead;
  readonly #sink: BodySink;
  readonly #framer: Framer;
  readonly #held = new ByteQueue();
  #hasContent = false;
  #flowing = false;
  #outputSeen = 0;
  #received = 0;

  constructor(terms: StreamTerms, head: HttpHead, sink: BodySink) {
    this.#terms = terms;
    this.#reader = terms.api.readStream(terms.request);
    this.#framer = terms.api.framing.framer();
    this.#head = head;
    this.#sink = sink;
  }

  get outputSeen(): number {
    return this.#outputSeen;
  }

  facts(): AnswerFacts {
    return this.#reader.facts();
  }

  data(chunk: Uint8Array): LlmOutcome | undefined {
    const events = this.#framer.push(chunk);
    const outcome = events && this.#scan(events);
    if (outcome) return outcome;
    this.#received += chunk.length;
    // A translator keeps the text, and the input of tools, for the events that end the answer.
    const most = this.#terms.translator ? MOST_HELD_BYTES : MOST_PASSED_BYTES;
    if (this.#received > most) return this.#conclude(tooLarge("The stream", most));
    return this.#framer.heldBytes + this.#held.size > MOST_HELD_BYTES
      ? this.#conclude(tooLarge("What was held of the stream", MOST_HELD_BYTES))
      : undefined;
  }

  end(): LlmOutcome {
    return this.cut(broken("cut_short", "The stream ended before the answer was complete."));
  }

  cut(cause: LlmFailure): LlmOutcome {
    // The caller belongs to the winner now, however complete this answer is.
    if (cause.reason === "lost_race") return { ...cause, facts: this.#reader.facts() };
    // A last event may lack its end. One that was cut in two reads as malformed, but is the lesser fault.
    const outcome =
      this.#framer.heldBytes > 0 && cause.verdict !== "caller"
        ? this.data(this.#terms.api.framing.terminator)
        : undefined;
    return outcome?.reason === "malformed"
      ? { ...cause, facts: outcome.facts, outputSeen: outcome.outputSeen }
      : (outcome ?? this.#conclude(cause));
  }

  #scan(bytes: Uint8Array): LlmOutcome | undefined {
    const { api, translator, hidesUsage } = this.#terms;
    const cursor = api.framing.read(bytes);
    // Where the part that has yet to be passed on begins.
    let from = 0;
    for (let event = this.#next(cursor); event; event = this.#next(cursor)) {
      if (isTooDense(event.data)) return tooDense("An event");
      const data = parseJson(event.data) ?? event.data;
      const isFiller = event.name === undefined ? FILLER.test(event.data) : !isObject(data) && PING.test(event.name);
      const kind = isFiller ? "quiet" : this.#kindOf(event, data);
      const isSound = kind === "last" ? this.#reader.complete : kind !== "error" && kind !== "malformed";
      if (kind === "content") this.#onContent(data);
      const rejection = isSound && this.#terms.watch?.(data);
      if (rejection) return { ...rejection, facts: this.#reader.facts(), outputSeen: this.#outputSeen };
      const fault = isSound ? translator?.read(data, kind === "last") : this.#fault(kind, data);
      if (fault) {
        this.#pass(translator ? encode(translator.take()) : cursor.slice(from, event.start));
        return this.#conclude(fault);
      }
      if (kind === "last") this.#onLast();
      if ((isFiller || (kind === "usage" && hidesUsage)) && !translator) {
        this.#pass(cursor.slice(from, event.start));
        from = cursor.position;
      }
    }
    this.#pass(translator ? encode(translator.take()) : cursor.slice(from));
    return undefined;
  }

  #next(cursor: EventCursor): StreamEvent | undefined {
    const { translator, watch } = this.#terms;
    const plain = this.#hasContent && !watch && (translator ? this.#reader.plainText : this.#reader.plainDelta);
    for (let quoted = plain && cursor.skip(plain); plain && quoted; quoted = cursor.skip(plain)) {
      this.#outputSeen += tokensOfQuoted(quoted);
      translator?.readText(quoted);
    }
    return cursor.next();
  }

  #onContent(data: unknown): void {
    this.#outputSeen += likelyOutputTokens(data);
    if (this.#hasContent) return;
    this.#hasContent = true;
    this.#flowing ||= !this.#terms.buffering && !this.#terms.isJudged;
    this.#sink.content();
  }

  #onLast(): void {
    this.#flowing = !this.#isEmpty && !this.#terms.isJudged;
    this.#sink.closing();
  }

  get #isEmpty(): boolean {
    const { api, request, isContinued } = this.#terms;
    return (
      !this.#hasContent && !isContinued && this.#reader.endedTurn === true && api.wholeness?.asks?.(request) === true
    );
  }

  #kindOf(event: StreamEvent, data: unknown): EventKind {
    if (!event.bare) return this.#reader.read(data, event.name);
    return this.#terms.api.errorIn(data) ? "error" : "malformed";
  }

  #fault(kind: EventKind, data: unknown): LlmFailure {
    if (kind === "last") return broken("cut_short", "The stream was closed before the answer was complete.");
    if (kind === "malformed") return broken("malformed", "The stream holds something that is not one of its events.");
    const error = this.#terms.api.errorIn(data) ?? { error: typeof data === "string" ? { message: data } : data };
    const outcome = reportedInside(judgeError(undefined, this.#head.headers, error), this.#head, error);
    return this.#hasContent ? { ...outcome, billed: true, refused: false } : outcome;
  }

  #pass(bytes: Uint8Array): void {
    this.#hold(bytes);
    if (this.#flowing) this.#release();
  }

  #hold(events: Uint8Array): void {
    this.#held.push(this.#terms.reframe?.(events) ?? events);
  }

  #release(): void {
    if (this.#held.size > 0) this.#sink.write(this.#held.take());
  }

  /** Nothing that goes wrong after the proof of a whole answer can spoil it. */
  #conclude(fault: LlmFailure): LlmOutcome {
    const seen = { facts: this.#reader.facts(), outputSeen: this.#outputSeen };
    // The body ended, or went wrong, without a word in this API.
    const isForeign = (fault.reason === "malformed" || fault.reason === "cut_short") && seen.facts.id === undefined;
    if (!this.#reader.complete) return { ...fault, ...seen, isForeign };
    const { translator } = this.#terms;
    const lost = translator?.finish();
    if (lost) return { ...lost, ...seen };
    if (translator) this.#hold(encode(translator.take()));
    if (this.#isEmpty || this.#terms.isJudged)
      return { verdict: "ok", ...seen, isEmpty: this.#isEmpty, reply: { head: this.#head, body: this.#held.take() } };
    this.#release();
    return { verdict: "ok", ...seen };
  }
}
