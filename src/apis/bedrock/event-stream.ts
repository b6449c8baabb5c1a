import { EventStreamCodec, type Message } from "@smithy/eventstream-codec";
import { ByteQueue, decode, encode } from "../../util/bytes.js";
import { fields, type JsonObject, parseJson, text } from "../../util/json.js";
import { messageIn } from "../failure.js";
import type { EventCursor, Framer, Framing, StreamEvent } from "../framing.js";
import { exceptionIn } from "./vendor.js";

const LENGTH_BYTES = 4;
/** A frame is two lengths and two checksums, around at most 128 KB of headers and 24 MB of payload. */
const SHORTEST_FRAME = 16;
const LONGEST_FRAME = 25 * 2 ** 20;

const codec = new EventStreamCodec(decode, encode);

type Payload = Pick<StreamEvent, "name" | "data">;

/** How one API puts its events into frames. */
export interface Envelope {
  open(eventType: string | undefined, payload: string): Payload | undefined;
  seal(event: Payload): [eventType: string, payload: string] | undefined;
}

/** AWS's binary event stream. An exception reads as an event named `error` that holds an error body. */
export function eventStream(envelope: Envelope): Framing {
  return {
    contentType: "application/vnd.amazon.eventstream",
    // AWS's readers pass over an event whose type they do not know.
    keepAlive: frame("event", "keepAlive", "{}"),
    terminator: new Uint8Array(),
    framer: () => new FrameCutter(),
    read: (frames) => new FrameReader(frames, envelope),
    write(event) {
      const sealed = envelope.seal(event);
      return sealed ? frame("event", ...sealed) : new Uint8Array();
    },
  };
}

/** An error body, as the frame on which AWS's readers throw. */
export function exceptionFrame(body: JsonObject): Uint8Array {
  const name = exceptionIn(body).replace(/^./, (initial) => initial.toLowerCase());
  return frame("exception", name, JSON.stringify({ message: messageIn(body) }));
}

function frame(kind: "event" | "exception", name: string, payload: string): Uint8Array {
  const headers = { ":message-type": kind, [`:${kind}-type`]: name, ":content-type": "application/json" };
  return codec.encode({
    headers: Object.fromEntries(Object.entries(headers).map(([header, value]) => [header, { type: "string", value }])),
    body: encode(payload),
  });
}

/** Where the frame at `start` ends, as far as can be told. Bytes that are no frame end where `bytes` does. */
function endOfFrame(bytes: Uint8Array, start: number): number {
  if (bytes.length - start < LENGTH_BYTES) return start + LENGTH_BYTES;
  const length = new DataView(bytes.buffer, bytes.byteOffset + start).getUint32(0);
  return length < SHORTEST_FRAME || length > LONGEST_FRAME ? bytes.length : start + length;
}

class FrameCutter implements Framer {
  readonly #partial = new ByteQueue();
  /** Until this many bytes are held, there is nothing new to look at. */
  #needed = LENGTH_BYTES;

  get heldBytes(): number {
    return this.#partial.size;
  }

  push(chunk: Uint8Array): Uint8Array | undefined {
    this.#partial.push(chunk);
    if (this.#partial.size < this.#needed) return undefined;
    const bytes = this.#partial.take();
    let end = 0;
    let next = endOfFrame(bytes, end);
    for (; next <= bytes.length; next = endOfFrame(bytes, end)) end = next;
    this.#needed = next - end;
    this.#partial.push(bytes.subarray(end));
    return end > 0 ? bytes.subarray(0, end) : undefined;
  }
}

class FrameReader implements EventCursor {
  position = 0;
  readonly #bytes: Uint8Array;
  readonly #envelope: Envelope;

  constructor(bytes: Uint8Array, envelope: Envelope) {
    this.#bytes = bytes;
    this.#envelope = envelope;
  }

  next(): StreamEvent | undefined {
    while (this.position < this.#bytes.length) {
      const start = this.position;
      this.position = Math.min(endOfFrame(this.#bytes, start), this.#bytes.length);
      const bytes = this.slice(start, this.position);
      try {
        const event = this.#open(codec.decode(bytes));
        if (event) return { name: event.name, data: event.data, bare: false, start };
      } catch {
        return { name: undefined, data: decode(bytes), bare: true, start };
      }
    }
    return undefined;
  }

  /** Every frame is read, for the sake of its checksum. */
  skip(): undefined {}

  slice(from: number, to?: number): Uint8Array {
    return this.#bytes.subarray(from, to);
  }

  #open({ headers, body }: Message): Payload | undefined {
    const header = (name: string) => text(headers[name]?.value);
    const payload = decode(body);
    if (header(":message-type") === "event") return this.#envelope.open(header(":event-type"), payload);
    const name = header(":exception-type") ?? header(":error-code") ?? "InternalServerException";
    const said = fields(parseJson(payload));
    const message = header(":error-message") ?? text(said.message ?? said.Message ?? said.originalMessage) ?? name;
    const __type = name.replace(/^./, (initial) => initial.toUpperCase());
    return { name: "error", data: JSON.stringify({ __type, message }) };
  }
}
