import { array, float32, gguf, int32, string, type Tensor, uint32 } from "./gguf.js";

/** All that the model can say. It never ends an answer itself, so every request needs an output cap. */
export const WORDS = ["storm", "jib", "sail", "wind", "wave", "keel"];

const WIDTH = 64;
const FEED_FORWARD_WIDTH = 128;
const TOKEN_TYPES = { word: 1, unknown: 2, control: 3, byte: 6 };

const TOKENS = [
  { text: "<unk>", type: TOKEN_TYPES.unknown },
  { text: "<s>", type: TOKEN_TYPES.control },
  { text: "</s>", type: TOKEN_TYPES.control },
  ...Array.from({ length: 256 }, (_, byte) => ({
    text: `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`,
    type: TOKEN_TYPES.byte,
  })),
  ...WORDS.map((word) => ({ text: `▁${word}`, type: TOKEN_TYPES.word })),
];

/** A one-layer Llama of 300 KB, as a GGUF file. Its weights are noise, but for a bias that makes it say only `WORDS`. */
export function tinyModel(): Buffer {
  const embeddings = noise("token_embd", [WIDTH, TOKENS.length]);
  const output = noise("output", [WIDTH, TOKENS.length]);
  for (const [index, { type }] of TOKENS.entries()) {
    embeddings.values[index * WIDTH] = 1;
    output.values[index * WIDTH] = type === TOKEN_TYPES.word ? 2 : -2;
  }

  return gguf(
    {
      "general.architecture": string("llama"),
      "llama.context_length": uint32(2048),
      "llama.embedding_length": uint32(WIDTH),
      "llama.block_count": uint32(1),
      "llama.feed_forward_length": uint32(FEED_FORWARD_WIDTH),
      "llama.attention.head_count": uint32(2),
      "llama.attention.layer_norm_rms_epsilon": float32(1e-5),
      "tokenizer.ggml.model": string("llama"),
      "tokenizer.ggml.tokens": array(TOKENS.map(({ text }) => string(text))),
      "tokenizer.ggml.scores": array(TOKENS.map(() => float32(0))),
      "tokenizer.ggml.token_type": array(TOKENS.map(({ type }) => int32(type))),
    },
    [
      embeddings,
      output,
      ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map(ones),
      ...["q", "k", "v", "output"].map((part) => noise(`blk.0.attn_${part}`, [WIDTH, WIDTH])),
      noise("blk.0.ffn_gate", [WIDTH, FEED_FORWARD_WIDTH]),
      noise("blk.0.ffn_up", [WIDTH, FEED_FORWARD_WIDTH]),
      noise("blk.0.ffn_down", [FEED_FORWARD_WIDTH, WIDTH]),
    ],
  );
}

function noise(name: string, shape: [number, number]): Tensor {
  const values = Float32Array.from({ length: shape[0] * shape[1] }, (_, index) => 0.02 * Math.sin(index ** 2));
  return { name: `${name}.weight`, shape, values };
}

function ones(name: string): Tensor {
  return { name: `${name}.weight`, shape: [WIDTH], values: new Float32Array(WIDTH).fill(1) };
}
