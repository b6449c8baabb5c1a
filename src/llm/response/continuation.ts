import type { Framing } from "../../apis/framing.js";
import type { AnswerEvent, EventDecoder, Resumption } from "../../apis/neutral/answer.js";
import type { Codec } from "../../apis/neutral/codec.js";
import type { Usage } from "../../apis/usage.js";
import { addUsage } from "../../apis/usage.js";
import { ByteQueue } from "../../util/bytes.js";
import { type JsonObject, parseJson } from "../../util/json.js";
import type { Inference } from "../request.js";
import { RepeatTrimmer } from "./repeat-trimmer.js";
import { MOST_CONTINUED_BYTES } from "./reply-limits.js";
import { type Edit, StreamTranslator } from "./stream-translator.js";

/** Models drop the space at a join. Having them repeat a few words, which are then trimmed, puts it back. */
const GO_ON =
  "Your reply was cut off. Continue it from exactly where it stopped. Begin by repeating its last five words " +
  "verbatim, then go on in the same language and format. Do not start over, apologise or mention the interruption.";

/** Remembers what one caller has been sent, so that a stream that breaks can be taken up again. */
export class Continuation {
  /** Of the attempts that gave the earlier parts. */
  usage: Usage | undefined;

  readonly #codec: Codec;
  readonly #framing: Framing;
  readonly #request: JsonObject;
  readonly #events: unknown[] = [];
  /** Absent once too much has been sent to remember. */
  #unread: ByteQueue | undefined = new ByteQueue();
  #sentBytes = 0;

  /** `undefined` for an API that has no codec. */
  static of({ api: { codec, framing }, body }: Pick<Inference, "api" | "body">): Continuation | undefined {
    return codec && new Continuation(codec, framing, body);
  }

  private constructor(codec: Codec, framing: Framing, request: JsonObject) {
    this.#framing = framing;
    this.#codec = codec;
    this.#request = request;
  }

  /** The stream has broken at least once. */
  get isUnderWay(): boolean {
    return this.#events.length > 0;
  }

  sent(events: Uint8Array): void {
    this.#sentBytes += events.length;
    if (this.#sentBytes > MOST_CONTINUED_BYTES) this.#unread = undefined;
    this.#unread?.push(events);
  }

  /** After a break, the patch that makes the request one for the rest, if the break was at a place that allows it. */
  patchForRest(usage: Usage | undefined): JsonObject | undefined {
    if (!this.#unread) return undefined;
    const cursor = this.#framing.read(this.#unread.take());
    for (let event = cursor.next(); event; event = cursor.next()) this.#events.push(parseJson(event.data));
    const resumption = this.#codec.resume(this.#request, this.#events);
    if (!resumption) return undefined;
    this.usage = addUsage(this.usage, usage);
    // A user turn, since current models refuse to go on from a prefilled one.
    return this.#codec.appendTurns(this.#request, resumption.text, GO_ON);
  }

  /** Joins the stream that `decoder` reads to what has been sent. */
  translator(decoder: EventDecoder, edit: Edit): StreamTranslator {
    const { text, encoder } = this.#codec.resume(this.#request, this.#events) as Resumption;
    const trimmer = new RepeatTrimmer(text);
    const said = (text: string): AnswerEvent[] => (text === "" ? [] : [{ type: "text", text }]);
    let model: string | undefined;
    const splice = (event: AnswerEvent): AnswerEvent[] => {
      if (event.type === "start") {
        model = event.model;
        return [];
      }
      if (event.type === "text") return said(trimmer.push(event.text));
      return [
        ...said(trimmer.flush()),
        event.type === "end" ? { ...event, model, usage: addUsage(this.usage, event.usage) } : event,
      ];
    };
    return new StreamTranslator(decoder, encoder, (event) => edit(event).flatMap(splice));
  }
}
