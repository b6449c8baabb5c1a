import type { IncomingMessage, ServerResponse } from "node:http";
import { DEEPEST_JSON, MOST_JSON_PARTS } from "../util/json.js";
import type { BodyClaim, BodyMemory } from "./body-memory.js";
import type { Refusal } from "./refusal.js";

const MOST_BYTES = 50 * 1024 * 1024;
const SMALL_BYTES = 256 * 1024;
const STALL_MS = 10_000;
const LONGEST_MS = 5 * 60_000;

const TOO_LARGE: Refusal = {
  status: 413,
  code: "too_large",
  message: `The request body is over the limit of ${MOST_BYTES / 2 ** 20} MB.`,
};
const STALLED: Refusal = {
  status: 408,
  code: "stalled_upload",
  message: `No more of the request body came for ${STALL_MS / 1000} s.`,
};
const TOO_SLOW: Refusal = {
  status: 408,
  code: "slow_upload",
  message: `The request body was still coming after ${LONGEST_MS / 60_000} minutes.`,
};
const TOO_DEEP: Refusal = {
  status: 400,
  code: "too_deep",
  message: `The JSON is nested deeper than the limit of ${DEEPEST_JSON} levels.`,
};
const TOO_DENSE: Refusal = {
  status: 413,
  code: "too_large",
  message: `The JSON has more than the limit of ${MOST_JSON_PARTS / 1e6} million objects, arrays and members.`,
};
const COMPRESSED: Refusal = {
  status: 415,
  code: "compressed_body",
  message: "The request body must not be compressed.",
};

type Done = (upload: Buffer | Refusal) => void;

/** Gives a request's body, or why it is refused, or nothing if the client leaves. Its room is held until the answer ends. */
export function receive(response: ServerResponse, memory: BodyMemory, done: Done): void {
  const request = response.req;
  const { "content-length": length, "content-encoding": encoding } = request.headers;
  const isCompressed = encoding && encoding.toLowerCase() !== "identity";
  if (isCompressed || Number(length) > MOST_BYTES) {
    done(isCompressed ? COMPRESSED : TOO_LARGE);
    return;
  }
  if (response.destroyed) return;
  const claim: BodyClaim = { bytes: 0, state: "idle" };
  response.on("close", () => memory.release(claim));
  // A body of unknown length is taken for a small one, until it proves otherwise.
  memory.reserve(claim, length === undefined ? SMALL_BYTES : Number(length), () => read(request, memory, claim, done));
}

function read(request: IncomingMessage, memory: BodyMemory, claim: BodyClaim, done: Done): void {
  let deadline = performance.now() + LONGEST_MS;
  const chunks: Buffer[] = [];
  let size = 0;
  // The socket keeps the process alive, and Node sets and clears an unreferenced timer more cheaply.
  const stall = setTimeout(() => claim.state === "waiting" || finish(STALLED), STALL_MS).unref();
  const onData = (chunk: Buffer) => {
    size += chunk.length;
    chunks.push(chunk);
    stall.refresh();
    if (size > MOST_BYTES) finish(TOO_LARGE);
    else if (chunks.length > 1 && performance.now() > deadline) finish(TOO_SLOW);
    else if (size > claim.bytes) makeRoom();
  };
  const makeRoom = () => {
    request.pause();
    memory.release(claim);
    memory.reserve(claim, MOST_BYTES, () => {
      deadline = performance.now() + LONGEST_MS;
      stall.refresh();
      request.resume();
    });
  };
  const onEnd = () => {
    if (size !== claim.bytes) memory.settle(claim, size);
    const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks, size);
    finish(flawIn(body) ?? withoutByteOrderMark(body));
  };
  const finish = (upload?: Buffer | Refusal) => {
    clearTimeout(stall);
    chunks.length = 0;
    request.off("data", onData).off("end", onEnd).off("error", onError);
    if (upload) done(upload);
  };
  const onError = () => finish();
  request.on("data", onData).on("end", onEnd).on("error", onError);
}

/** Windows tools write one, and a provider may refuse it. */
function withoutByteOrderMark(body: Buffer): Buffer {
  return body[0] === 0xef && body[1] === 0xbb && body[2] === 0xbf ? body.subarray(3) : body;
}

const QUOTE = 0x22;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** Works on the bytes, so that such a body is refused before it is parsed. */
function flawIn(json: Buffer): Refusal | undefined {
  // Most bodies have too few brackets, and counting those natively is much faster than the walk.
  const isShallow = countUpTo(json, OPEN_OBJECT) + countUpTo(json, OPEN_ARRAY) <= DEEPEST_JSON;
  if (isShallow && (json.length <= MOST_JSON_PARTS || countUpTo(json, COLON) <= DEEPEST_JSON)) return undefined;
  let [depth, parts] = [0, 0];
  for (let i = 0; i < json.length && parts <= MOST_JSON_PARTS; i++) {
    const byte = json[i];
    if (byte === QUOTE) i = closingQuote(json, i);
    else if (byte === COLON) parts++;
    else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) depth--;
    else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      parts++;
      if (++depth > DEEPEST_JSON) return TOO_DEEP;
    }
  }
  return parts > MOST_JSON_PARTS ? TOO_DENSE : undefined;
}

/** Most of a large body is text, which a native search passes many times faster than the walk. */
function closingQuote(json: Buffer, opening: number): number {
  for (let at = json.indexOf(QUOTE, opening + 1); at >= 0; at = json.indexOf(QUOTE, at + 1)) {
    let backslashes = 0;
    while (json[at - backslashes - 1] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return json.length;
}

function countUpTo(json: Buffer, byte: number): number {
  let count = 0;
  for (let at = json.indexOf(byte); at >= 0 && count <= DEEPEST_JSON; at = json.indexOf(byte, at + 1)) count++;
  return count;
}
