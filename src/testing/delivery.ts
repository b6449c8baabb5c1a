import type { ServerResponse } from "node:http";
import type { Usage } from "./types.js";

/** Long enough for a client to read one write before the next arrives. */
const WRITE_GAP_MS = 2;
/** A web stream drops its unread chunks when it errors, so the client gets a moment to read them before a reset. */
const RESET_GRACE_MS = 20;

/** Exactly what goes on the wire, and when. */
export interface Plan {
  /** Absent when no response is sent at all. */
  head?: Head;
  pieces: (string | Uint8Array)[];
  ending: "end" | "reset" | "stall";
  outcome: "answered" | "faulted" | "rejected";
  usage?: Usage;
  delayMs?: number;
  /** How long the whole body would take, and the share of that which the pieces are. */
  durationMs?: number;
  share?: number;
  /** Whether each piece is its own write even with no duration. */
  separate?: boolean;
}

interface Head {
  status: number;
  headers: Record<string, string>;
}

interface Progress {
  onHeaders(): void;
  /** Called before the client can see the end, so that a test never finds a finished request still open. */
  onDone(): void;
}

/** Carries out a plan. It stops, leaving no timer, when the response closes. */
export function deliver(plan: Plan, response: ServerResponse, progress: Progress): void {
  const { head, pieces, ending, delayMs = 0, durationMs = 0, share = 1 } = plan;
  let timer: NodeJS.Timeout | undefined;
  response.on("close", () => clearTimeout(timer));

  function when(time: number, step: () => void): void {
    if (response.destroyed) return;
    const left = time - performance.now();
    // Checked again on waking, because a timer may fire a millisecond early.
    if (left > 0) timer = setTimeout(when, Math.ceil(left), time, step);
    else step();
  }

  function begin({ status, headers }: Head): void {
    response.statusCode = status;
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    progress.onHeaders();
    if (durationMs > 0 || plan.separate) {
      response.flushHeaders();
      writeFrom(0, performance.now());
    } else finish(joined(pieces));
  }

  function writeFrom(index: number, startedAt: number): void {
    const dueAt = durationMs
      ? startedAt + (durationMs * share * (index + 1)) / Math.max(1, pieces.length)
      : performance.now() + WRITE_GAP_MS;
    when(dueAt, () => {
      const piece = pieces[index] ?? "";
      if (index >= pieces.length - 1) return finish(piece);
      response.write(piece);
      // Through the microtask queue, or a long body that is running late would overflow the stack.
      queueMicrotask(() => writeFrom(index + 1, startedAt));
    });
  }

  function finish(last: string | Uint8Array): void {
    // A stream, or a body cut short, has no length: it is chunked, so that only its content shows it incomplete.
    const chunked = plan.share !== undefined || head?.headers["content-type"]?.startsWith("text/event-stream");
    if (ending === "end") {
      if (chunked && !response.headersSent) response.writeHead(response.statusCode);
      progress.onDone();
      response.end(last);
      return;
    }
    response.flushHeaders();
    response.write(last, () => {
      if (ending === "stall") return;
      when(performance.now() + RESET_GRACE_MS, () => {
        progress.onDone();
        response.destroy();
      });
    });
  }

  function hangUp(): void {
    if (ending === "stall") return;
    progress.onDone();
    if (ending === "reset") response.socket?.resetAndDestroy();
    else response.socket?.end();
  }

  when(performance.now() + delayMs, head ? () => begin(head) : hangUp);
}

function joined(pieces: Plan["pieces"]): string | Uint8Array {
  if (pieces.every((piece) => typeof piece === "string")) return pieces.join("");
  return Buffer.concat(pieces.map((piece) => Buffer.from(piece)));
}
