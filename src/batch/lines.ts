import type { FileHandle } from "node:fs/promises";

const CHUNK_BYTES = 64 * 1024;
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

/** The lines in the first `size` bytes of a file. A line's bytes are good only until the next line is asked for. */
export async function* readLines(file: FileHandle, size: number, mostBytes = Infinity): AsyncGenerator<Line> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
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

  while (position < size) {
    const { bytesRead } = await file.read(buffer, 0, Math.min(CHUNK_BYTES, size - position), position);
    if (bytesRead === 0) break;
    const chunk = buffer.subarray(0, bytesRead);
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      yield take(chunk.subarray(start, end), position + end, true);
      start = end + 1;
    }
    position += bytesRead;
    if (position - offset > mostBytes) pieces = [];
    else pieces.push(Buffer.from(chunk.subarray(start)));
  }
  if (position > offset) yield take(Buffer.alloc(0), position, false);
}
