const decoder = new TextDecoder();
const encoder = new TextEncoder();

export const decode = (bytes: Uint8Array): string => decoder.decode(bytes);
export const encode = (text: string): Uint8Array => encoder.encode(text);

/** The most of a response that is ever held in memory. The largest embedding batches come to about half of it. */
export const MOST_HELD_BYTES = 256 * 1024 * 1024;

/** Chunks that wait to be joined. */
export class ByteQueue {
  size = 0;
  #chunks: Uint8Array[] = [];

  push(chunk: Uint8Array): void {
    if (chunk.length === 0) return;
    this.#chunks.push(chunk);
    this.size += chunk.length;
  }

  /** Empties the queue. */
  take(): Uint8Array {
    const chunks = this.#chunks;
    const joined = chunks.length === 1 ? (chunks[0] as Uint8Array) : join(chunks, this.size);
    this.#chunks = [];
    this.size = 0;
    return joined;
  }
}

function join(chunks: readonly Uint8Array[], size: number): Uint8Array {
  const joined = new Uint8Array(size);
  let offset = 0;
  for (const chunk of chunks) {
    joined.set(chunk, offset);
    offset += chunk.length;
  }
  return joined;
}
