import type { Transform } from "node:stream";
import type { HttpHeaders, Receiver } from "./transport.js";

export const ACCEPTED_ENCODINGS = "gzip, br";

/** Stands between a compressed body and its receiver. */
export interface Decompressor extends Receiver {
  resume(): void;
  destroy(): void;
}

function inflater(encoding: string): Transform | undefined {
  const zlib = process.getBuiltinModule("node:zlib");
  if (encoding === "gzip" || encoding === "x-gzip" || encoding === "deflate")
    return zlib.createUnzip({ finishFlush: zlib.constants.Z_SYNC_FLUSH });
  if (encoding === "br") return zlib.createBrotliDecompress();
  return encoding === "zstd" ? (zlib as { createZstdDecompress?(): Transform }).createZstdDecompress?.() : undefined;
}

/** For a compressed response, also removes the headers that describe the compressed form. */
export function decompressor(
  headers: HttpHeaders,
  receiver: Receiver,
  resumeSource: () => void,
): Decompressor | undefined {
  const encoding = headers["content-encoding"];
  const stream = encoding && inflater(encoding.trim().toLowerCase());
  if (!stream) return undefined;
  delete headers["content-encoding"];
  delete headers["content-length"];

  let isEmpty = true;
  let sourceError: unknown;
  const finish = (error?: unknown) => (error ? receiver.onError(error) : receiver.onEnd());
  stream
    .on("data", (chunk: Uint8Array) => stream.destroyed || receiver.onData(chunk) || stream.pause())
    .on("drain", resumeSource)
    .on("end", () => finish(sourceError))
    .on("error", (error) => finish(sourceError ?? error));
  return {
    onHead: (head) => receiver.onHead(head),
    onData(chunk) {
      isEmpty = false;
      return stream.write(chunk);
    },
    onEnd: () => (isEmpty ? finish() : void stream.end()),
    onError(error) {
      // What arrived before the failure is still delivered first.
      sourceError = error;
      stream.end();
    },
    resume: () => void stream.resume(),
    destroy: () => void stream.removeAllListeners("end").destroy(),
  };
}
