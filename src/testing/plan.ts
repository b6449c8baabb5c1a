import type { Answer } from "./answer.js";
import type { Plan } from "./delivery.js";
import type { Fault, FaultPoint, RawReply, Reply } from "./types.js";
import type { Endpoint, Failure, StreamEvent, StreamFormat } from "./wire.js";

const JSON_TYPE = "application/json";
const STREAM_TYPE = "text/event-stream; charset=utf-8";
const JSON_SLICES = 6;
/** Not JSON wherever it lands: a string cannot hold the line break, and nothing else can hold the bracket. */
const GARBAGE = "\n<garbled>";

/** Where the reply goes wrong, if it does. */
export function faultPointOf({ error, fault, at }: Reply): FaultPoint | undefined {
  if (error) return at ?? "request";
  if (fault === "malformed" && at === "request") return "headers";
  return fault && (at ?? (fault === "end" || fault === "malformed" ? "midway" : "request"));
}

export function failurePlan({ status, headers, body }: Failure, outcome: Plan["outcome"]): Plan {
  const head = { status, headers: { "content-type": JSON_TYPE, ...headers } };
  return { head, pieces: [JSON.stringify(body)], ending: "end", outcome };
}

/** No response at all. */
export function silencePlan(fault: Fault | undefined): Plan {
  return { pieces: [], ending: endingOf(fault), outcome: "faulted" };
}

export function rawPlan({ status = 200, body }: RawReply, fault: Fault | undefined): Plan {
  const writes: unknown[] = Array.isArray(body) ? body : [body];
  const verbatim = writes.every((write) => typeof write === "string" || write instanceof Uint8Array);
  return {
    head: { status, headers: verbatim ? {} : { "content-type": JSON_TYPE } },
    pieces: verbatim ? writes : [JSON.stringify(body)],
    separate: verbatim && writes.length > 1,
    ending: endingOf(fault),
    outcome: fault || status >= 400 ? "faulted" : "answered",
  };
}

/** A 200: whole, or going wrong somewhere after its headers. */
export function answerPlan(endpoint: Endpoint, answer: Answer, reply: Reply, failure: Failure | undefined): Plan {
  const format = answer.request.stream ? endpoint.stream : undefined;
  if (failure && !format) return failurePlan({ status: 200, body: failure.body }, "faulted");

  const at = faultPointOf(reply);
  const body = format ? streamBody(format, answer, failure) : jsonBody(endpoint.body(answer), reply);
  const plan: Plan = {
    head: { status: 200, headers: { "content-type": format ? STREAM_TYPE : JSON_TYPE } },
    pieces: body.pieces,
    ending: "end",
    outcome: "answered",
    usage: answer.usage,
  };
  if (!at) return plan;

  const cut = body.cutAt(at);
  const pieces = body.pieces.slice(0, cut);
  if (body.failureAt) pieces.push(body.failureAt(cut));
  else if (reply.fault === "malformed") pieces.push(body.garbageAt(cut), ...body.pieces.slice(cut));
  const share = Math.min(1, pieces.length / body.pieces.length);
  return { ...plan, pieces, share, ending: endingOf(reply.fault), outcome: "faulted" };
}

function endingOf(fault: Fault | undefined): Plan["ending"] {
  return fault === "reset" || fault === "stall" ? fault : "end";
}

/** A healthy body in pieces, and the ways to break it. */
interface Body {
  pieces: Plan["pieces"];
  /** How many pieces come before that point. */
  cutAt(at: FaultPoint): number;
  garbageAt(cut: number): string;
  failureAt?(cut: number): string;
}

function jsonBody(value: object, { durationMs, fault }: Reply): Body {
  const json = JSON.stringify(value);
  return {
    pieces: durationMs || fault ? slices(Buffer.from(json)) : [json],
    cutAt: (at) => (at === "midway" ? (JSON_SLICES * 2) / 3 : 0),
    garbageAt: () => GARBAGE,
  };
}

function slices(bytes: Buffer): Buffer[] {
  const edge = (slice: number) => Math.floor((slice * bytes.length) / JSON_SLICES);
  return Array.from({ length: JSON_SLICES }, (_, slice) => bytes.subarray(edge(slice), edge(slice + 1)));
}

function streamBody(format: StreamFormat, answer: Answer, failure: Failure | undefined): Body {
  const events = [...format.events(answer)];
  return {
    pieces: events.map((event) => event.text),
    cutAt: (at) => eventsBefore(at, events),
    garbageAt: (cut) => withHalfItsData(events[cut]?.text ?? ""),
    failureAt: failure && ((cut) => format.failure(failure, answer, cut)),
  };
}

function eventsBefore(at: FaultPoint, events: StreamEvent[]): number {
  if (at === "headers") return 0;
  const deltas = events.flatMap((event, index) => (event.isContent ? [index] : []));
  const [first] = deltas;
  if (first === undefined) return Math.min(1, events.length - 1);
  if (at === "opening") return first;
  // Just past two thirds, or three tool calls would be cut exactly between two of them. The last delta never goes,
  // unless it is the only one.
  const last = Math.min(Math.floor((deltas.length * 2) / 3), deltas.length - 2);
  return (deltas[last] ?? first) + 1;
}

function withHalfItsData(event: string): string {
  return event.replace(/(?<=^data: )[^\r\n]*/m, (data) => data.slice(0, data.length / 2));
}
