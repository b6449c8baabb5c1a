import { ByteQueue, decode, encode } from "../util/bytes.js";
import type { EventCursor, Framer, Framing, StreamEvent } from "./framing.js";

const LF = 10;
const CR = 13;
/** A field may have no value, so a line of plain words is one that nobody knows, and is passed over. */
const FIELD_OR_COMMENT = /^[\w-]*:|^[\w\s.-]+$/;

/** Server-sent events. */
export const sse: Framing = {
  contentType: "text/event-stream",
  keepAlive: encode(": keep-alive\n\n"),
  terminator: encode("\n\n"),
  framer: () => new EventFramer(),
  read: (events) => new EventParser(events),
  write: ({ name, data }) =>
    encode(`${name ? `event: ${name}\n` : ""}data: ${data.replace(/\r\n?|\n/g, "\ndata: ")}\n\n`),
};

class EventFramer implements Framer {
  readonly #partial = new ByteQueue();
  /** The two bytes before the next chunk, since a blank line may straddle chunks. */
  #lastByte = 0;
  #byteBefore = 0;

  get heldBytes(): number {
    return this.#partial.size;
  }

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

/** Comments, and named events without data, are left out. */
class EventParser implements EventCursor {
  readonly #bytes: Uint8Array;
  readonly #text: string;
  #position = 0;
  // Remembered, so that a text with only one kind of line break is searched for the other just once.
  #nextLf = -1;
  #nextCr = -1;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#text = decode(bytes);
  }

  get position(): number {
    return this.#position;
  }

  slice(from: number, to = this.#text.length): Uint8Array {
    const bytes = this.#bytes;
    if (from === 0 && to === this.#text.length) return bytes;
    return this.#text.length === bytes.length ? bytes.subarray(from, to) : encode(this.#text.slice(from, to));
  }

  skip(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#position;
    const match = pattern.exec(this.#text);
    if (match) this.#position = pattern.lastIndex;
    return match?.[1];
  }

  next(): StreamEvent | undefined {
    let name: string | undefined;
    let data: string | undefined;
    let bare: string | undefined;
    let start = this.#position;
    for (let line = this.#line(); line !== undefined; line = this.#line()) {
      if (line === "") {
        if (bare) return { name: undefined, data: bare, bare: true, start };
        if (data || (data === "" && !name)) return { name, data, bare: false, start };
        name = data = undefined;
        start = this.#position;
      } else if (line.startsWith("data:")) {
        data = data === undefined ? fieldValue(line, 5) : `${data}\n${fieldValue(line, 5)}`;
      } else if (line.startsWith("event:")) {
        name = fieldValue(line, 6) || undefined;
      } else if (bare !== undefined || !FIELD_OR_COMMENT.test(line)) {
        bare = (bare ?? "") + line;
      }
    }
    return undefined;
  }

  #line(): string | undefined {
    const text = this.#text;
    const from = this.#position;
    if (from >= text.length) return undefined;
    if (this.#nextLf < from) this.#nextLf = indexOrEnd(text, "\n", from);
    if (this.#nextCr < from) this.#nextCr = indexOrEnd(text, "\r", from);
    const to = Math.min(this.#nextLf, this.#nextCr);
    this.#position = to + (this.#nextLf === to + 1 && this.#nextCr === to ? 2 : 1);
    return text.slice(from, to);
  }
}

function indexOrEnd(text: string, char: string, from: number): number {
  const index = text.indexOf(char, from);
  return index < 0 ? text.length : index;
}

function fieldValue(line: string, from: number): string {
  return line.slice(line[from] === " " ? from + 1 : from);
}
