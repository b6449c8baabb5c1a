/** Writes as much of GGUF, version 3, as a model of 32-bit floats needs. */

const VERSION = 3;
const ALIGNMENT = 32;
const F32_TENSOR = 0;
const ARRAY_TYPE = 9;

export interface Tensor {
  name: string;
  /** The fastest-changing dimension first. */
  shape: number[];
  values: Float32Array;
}

/** A metadata value, encoded, with the number of its type. */
export interface Value {
  type: number;
  bytes: Buffer;
}

export const uint32 = (value: number): Value => ({ type: 4, bytes: bytesOf(Uint32Array.of(value)) });
export const int32 = (value: number): Value => ({ type: 5, bytes: bytesOf(Int32Array.of(value)) });
export const float32 = (value: number): Value => ({ type: 6, bytes: bytesOf(Float32Array.of(value)) });
export const string = (value: string): Value => ({ type: 8, bytes: text(value) });
export const array = (items: Value[]): Value => ({
  type: ARRAY_TYPE,
  bytes: Buffer.concat([word(items[0].type), count(items.length), ...items.map(({ bytes }) => bytes)]),
});

export function gguf(metadata: Record<string, Value>, tensors: Tensor[]): Buffer {
  const entries = Object.entries(metadata);
  const head = [Buffer.from("GGUF"), word(VERSION), count(tensors.length), count(entries.length)];
  for (const [key, { type, bytes }] of entries) head.push(text(key), word(type), bytes);

  const data = tensors.map(({ values }) => aligned(bytesOf(values)));
  let offset = 0;
  for (const [index, { name, shape }] of tensors.entries()) {
    head.push(text(name), word(shape.length), ...shape.map(count), word(F32_TENSOR), count(offset));
    offset += data[index].length;
  }
  return Buffer.concat([aligned(Buffer.concat(head)), ...data]);
}

const bytesOf = (values: ArrayBufferView) => Buffer.from(values.buffer);
const word = (value: number) => uint32(value).bytes;
const count = (value: number) => bytesOf(BigUint64Array.of(BigInt(value)));
const text = (value: string) => Buffer.concat([count(Buffer.byteLength(value)), Buffer.from(value)]);
const aligned = (bytes: Buffer) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);
