const decoder = new TextDecoder();
const encoder = new TextEncoder();

export const decode = (bytes: Uint8Array): string => decoder.decode(bytes);
export const encode = (text: string): Uint8Array => encoder.encode(text);

export const toBase64 = (bytes: Uint8Array): string =>
  btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

export function fromBase64(text: string): Uint8Array {
  const binary = atob(text);
  return new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
}

/** A chunk costs some 200 bytes beyond its own, so a body that drips in is joined as it comes. */
const MOST_LOOSE_CHUNKS = 4096;

/** Chunks that wait to be joined. */
export class ByteQueue {
  size = 0;
  #chunks: Uint8Array[] = [];
  /** How many of the first chunks were made by joining others. */
  #joined = 0;

  push(chunk: Uint8Array): void {
    if (chunk.length === 0) return;
    this.#chunks.push(chunk);
    this.size += chunk.length;
    if (this.#chunks.length - this.#joined < MOST_LOOSE_CHUNKS) return;
    const loose = this.#chunks.splice(this.#joined++);
    const looseSize = loose.reduce((size, { length }) => size + length, 0);
    this.#chunks.push(join(loose, looseSize));
  }

  /** Empties the queue. */
  take(): Uint8Array {
    const chunks = this.#chunks;
    const joined = chunks.length === 1 ? (chunks[0] as Uint8Array) : join(chunks, this.size);
    this.#chunks = [];
    this.size = this.#joined = 0;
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
