import type { FileHandle } from "node:fs/promises";

const CHUNK_BYTES = 1024 * 1024;
const NEWLINE = 0x0a;

export interface Line {
  /** From 1, as an editor counts. */
  readonly number: number;
  /** Where it starts in the file. */
  readonly offset: number;
  /** Without the newline. Absent for a line over the limit, which is never held whole. */
  readonly bytes: Buffer | undefined;
  /** Only the last line can lack its newline. */
  readonly isEnded: boolean;
}

/** The first `size` bytes of a file. A chunk is good only until the next is asked for. */
export async function* readChunks(file: FileHandle, size: number, chunkBytes = CHUNK_BYTES): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(chunkBytes, size));
  for (let position = 0; position < size; ) {
    const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, size - position), position);
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

/** The lines in the first `size` bytes of a file. A line's bytes are good only until the next line is asked for. */
export function readLines(file: FileHandle, size: number, mostBytes = Infinity): AsyncGenerator<Line> {
  return splitLines(readChunks(file, size), mostBytes);
}

export async function* splitLines(chunks: AsyncIterable<Buffer>, mostBytes = Infinity): AsyncGenerator<Line> {
  let pieces: Buffer[] = [];
  let number = 0;
  let offset = 0;
  let position = 0;

  const take = (last: Buffer, end: number, isEnded: boolean): Line => {
    const whole = pieces.length === 0 ? last : Buffer.concat([...pieces, last]);
    const line = { number: ++number, offset, bytes: end - offset > mostBytes ? undefined : whole, isEnded };
    pieces = [];
    offset = end + 1;
    return line;
  };

  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      yield take(chunk.subarray(start, end), position + end, true);
      start = end + 1;
    }
    position += chunk.length;
    if (position - offset > mostBytes) pieces = [];
    else pieces.push(Buffer.from(chunk.subarray(start)));
  }
  if (position > offset) yield take(Buffer.alloc(0), position, false);
}
