import type { Framing } from "../../apis/framing.js";
import { ByteQueue } from "../../util/bytes.js";
import type { Outlet } from "./body-reader.js";

/** An outlet that takes whole events in one framing, and passes them on in another. */
export function reframing(outlet: Outlet, from: Framing, to: Framing): Outlet {
  if (from === to) return outlet;
  return {
    content: () => outlet.content(),
    commit: () => outlet.commit(),
    closing: () => outlet.closing(),
    write(events) {
      const written = new ByteQueue();
      const cursor = from.read(events);
      for (let event = cursor.next(); event; event = cursor.next()) written.push(to.write(event));
      if (written.size > 0) outlet.write(written.take());
    },
  };
}
