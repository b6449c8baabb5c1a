import { ByteQueue } from "./bytes.js";

const LF = 10;
const CR = 13;
const SPACE = 32;

/** Cuts a byte stream after whole events, so that what is passed on never ends in the middle of one. */
export class EventFramer {
  readonly #partial = new ByteQueue();
  /** The two bytes before the next chunk, since a blank line may straddle chunks. */
  #lastByte = 0;
  #byteBefore = 0;

  get heldBytes(): number {
    return this.#partial.size;
  }

  /** The events that this chunk completes, as they came. */
  push(chunk: Uint8Array): Uint8Array | undefined {
    const end = this.#endOfLastEvent(chunk);
    this.#byteBefore = this.#byteAt(chunk, chunk.length - 2);
    this.#lastByte = this.#byteAt(chunk, chunk.length - 1);
    if (end === chunk.length && this.#partial.size === 0) return chunk;
    this.#partial.push(chunk.subarray(0, end));
    const whole = end > 0 ? this.#partial.take() : undefined;
    this.#partial.push(chunk.subarray(end));
    return whole;
  }

  /** What is left when the stream ends. */
  rest(): Uint8Array {
    return this.#partial.take();
  }

  #endOfLastEvent(chunk: Uint8Array): number {
    for (let i = chunk.length - 1; i >= 0; i--) {
      const byte = chunk[i];
      if (byte !== LF && byte !== CR) continue;
      const previous = this.#byteAt(chunk, i - 1);
      if (previous === byte || (byte === LF && previous === CR && this.#byteAt(chunk, i - 2) === LF)) return i + 1;
    }
    return 0;
  }

  #byteAt(chunk: Uint8Array, index: number): number {
    return index >= 0 ? (chunk[index] as number) : index === -1 ? this.#lastByte : this.#byteBefore;
  }
}

export interface SseEvent {
  readonly name: string | undefined;
  readonly data: string;
  /** The text was not framed as an event. Gemini reports errors so. */
  readonly bare: boolean;
  /** Where the event begins in the text. */
  readonly start: number;
}

/** The events in a text that ends with a blank line. Comments and events without data are left out. */
export function parseEvents(text: string): SseEvent[] {
  const events: SseEvent[] = [];
  const hasCr = text.includes("\r");
  let name: string | undefined;
  let data: string | undefined;
  let bare: string | undefined;
  let start = 0;
  for (let from = 0; from < text.length; ) {
    const to = hasCr ? lineEnd(text, from) : text.indexOf("\n", from) >>> 0;
    const next = to + (hasCr && text.startsWith("\r\n", to) ? 2 : 1);
    if (to === from) {
      if (data) events.push({ name, data, bare: false, start });
      if (bare) events.push({ name: undefined, data: bare, bare: true, start });
      name = data = bare = undefined;
      start = next;
    } else if (text.startsWith("data:", from)) {
      const value = valueAt(text, from + 5, to);
      data = data === undefined ? value : `${data}\n${value}`;
    } else if (text.startsWith("event:", from)) {
      name = valueAt(text, from + 6, to) || undefined;
    } else if (bare !== undefined || text[from] === "{" || text[from] === "[") {
      bare = (bare ?? "") + text.slice(from, to);
    }
    from = next;
  }
  return events;
}

const LINE_BREAK = /[\r\n]/g;

function lineEnd(text: string, from: number): number {
  LINE_BREAK.lastIndex = from;
  return LINE_BREAK.test(text) ? LINE_BREAK.lastIndex - 1 : text.length;
}

function valueAt(text: string, from: number, to: number): string {
  return text.slice(text.charCodeAt(from) === SPACE ? from + 1 : from, to);
}
