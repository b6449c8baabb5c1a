import type { IncomingMessage } from "node:http";
import { DEEPEST_JSON } from "../util/json.js";
import type { Refusal } from "./refusal.js";

const MOST_BYTES = 50 * 1024 * 1024;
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
const COMPRESSED: Refusal = {
  status: 415,
  code: "compressed_body",
  message: "The request body must not be compressed.",
};

/** Gives a request's body, or why it is refused. It gives nothing if the client leaves. */
export function receive(request: IncomingMessage, done: (upload: Buffer | Refusal) => void): void {
  const { "content-length": length, "content-encoding": encoding } = request.headers;
  const isCompressed = encoding && encoding.toLowerCase() !== "identity";
  if (isCompressed || Number(length) > MOST_BYTES) {
    done(isCompressed ? COMPRESSED : TOO_LARGE);
    return;
  }
  const deadline = performance.now() + LONGEST_MS;
  const chunks: Buffer[] = [];
  let size = 0;
  // The socket keeps the process alive, and Node sets and clears an unreferenced timer more cheaply.
  const stall = setTimeout(() => finish(STALLED), STALL_MS).unref();
  const onData = (chunk: Buffer) => {
    size += chunk.length;
    chunks.push(chunk);
    stall.refresh();
    if (size > MOST_BYTES) finish(TOO_LARGE);
    else if (chunks.length > 1 && performance.now() > deadline) finish(TOO_SLOW);
  };
  const onEnd = () => {
    const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks, size);
    finish(nestsTooDeep(body) ? TOO_DEEP : withoutByteOrderMark(body));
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
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** Works on the bytes, so that such a body is refused before it is parsed. */
function nestsTooDeep(json: Buffer): boolean {
  // Most bodies have too few brackets, and counting those natively is much faster than the walk.
  if (countUpTo(json, OPEN_OBJECT) + countUpTo(json, OPEN_ARRAY) <= DEEPEST_JSON) return false;
  let depth = 0;
  let inString = false;
  for (let i = 0; i < json.length && depth <= DEEPEST_JSON; i++) {
    const byte = json[i];
    if (byte === QUOTE) inString = !inString;
    else if (inString) i += byte === BACKSLASH ? 1 : 0;
    else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
    else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) depth--;
  }
  return depth > DEEPEST_JSON;
}

function countUpTo(json: Buffer, byte: number): number {
  let count = 0;
  for (let at = json.indexOf(byte); at >= 0 && count <= DEEPEST_JSON; at = json.indexOf(byte, at + 1)) count++;
  return count;
}
