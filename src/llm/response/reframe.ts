import type { Framing } from "../../apis/framing.js";
import { ByteQueue } from "../../util/bytes.js";

/** Gives a function that puts whole events from one framing into another, unless the two are the same. */
export function reframer(from: Framing, to: Framing): ((events: Uint8Array) => Uint8Array) | undefined {
  if (from === to) return undefined;
  return (events) => {
    const written = new ByteQueue();
    const cursor = from.read(events);
    for (let event = cursor.next(); event; event = cursor.next()) written.push(to.write(event));
    return written.take();
  };
}
