import type { AnswerEvent, EventDecoder, EventEncoder } from "../../apis/neutral/answer.js";
import { type LlmFailure, untranslatable } from "../outcome.js";

/** What goes on in place of an event. */
export type Edit = (event: AnswerEvent) => readonly AnswerEvent[];

/** Rewrites a target's stream as the caller's, by way of the neutral form. */
export class StreamTranslator {
  readonly #decoder: EventDecoder;
  readonly #encoder: EventEncoder;
  readonly #edit: Edit;
  /** Held until something follows it. A model may think at length, and none of that crosses. */
  #start: AnswerEvent | undefined;
  #written = "";
  #finished = false;
  #fault: LlmFailure | undefined;

  constructor(decoder: EventDecoder, encoder: EventEncoder, edit: Edit) {
    this.#edit = edit;
    this.#decoder = decoder;
    this.#encoder = encoder;
  }

  /** Takes one sound event. Returns the failure if the answer cannot be carried. */
  read(data: unknown, isLast: boolean): LlmFailure | undefined {
    if (!this.#finished) this.#write(() => this.#decoder.decode(data));
    return isLast ? this.finish() : this.#fault;
  }

  /** Takes an event that holds nothing but this JSON string. A failure comes out at the next `read`. */
  readText(quoted: string): void {
    const words: string = quoted.includes("\\") ? JSON.parse(quoted) : quoted.slice(1, -1);
    if (!this.#finished) this.#write(() => this.#decoder.text(words));
  }

  /** The answer is whole. */
  finish(): LlmFailure | undefined {
    if (!this.#finished) this.#write(() => this.#decoder.finish());
    this.#finished = true;
    return this.#fault;
  }

  /** What is ready for the caller. */
  take(): string {
    const written = this.#written;
    this.#written = "";
    return written;
  }

  #write(decode: () => readonly AnswerEvent[]): void {
    if (this.#fault) return;
    try {
      for (const decoded of decode()) for (const event of this.#edit(decoded)) this.#encode(event);
    } catch (error) {
      this.#fault = untranslatable(error);
    }
  }

  #encode(event: AnswerEvent): void {
    if (event.type === "start") {
      this.#start = event;
      return;
    }
    const opening = this.#start ? this.#encoder.encode(this.#start) : "";
    this.#start = undefined;
    this.#written += opening + this.#encoder.encode(event);
  }
}
