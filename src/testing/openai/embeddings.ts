import * as v from "valibot";
import { embeddingOf } from "../answer.js";
import type { ReceivedRequest } from "../types.js";
import { integer, parse, unchecked } from "../validation.js";
import type { Endpoint } from "../wire.js";
import { openai, rejectFlaw, rejectMissing } from "./errors.js";

const text = v.pipe(v.string(), v.nonEmpty("input cannot be an empty string"));
const tokens = v.pipe(v.array(integer(0)), v.nonEmpty());
const single = v.union([text, tokens]);

const schema = v.strictObject({
  model: v.optional(v.string()),
  input: v.union([
    v.pipe(
      single,
      v.transform((input) => [input]),
    ),
    v.pipe(v.array(single), v.nonEmpty(), v.maxLength(2048)),
  ]),
  dimensions: v.nullish(v.pipe(integer(1), v.maxValue(3072))),
  encoding_format: v.nullish(v.picklist(["float", "base64"])),
  ...unchecked("user"),
});

function read(request: ReceivedRequest) {
  if (!request.model) rejectMissing("model");
  return parse(schema, request.body, rejectFlaw);
}

export const embeddings: Endpoint = {
  api: "embeddings",
  vendor: openai,
  validate: read,
  body({ request, model, usage: { inputTokens } }) {
    const { input, dimensions, encoding_format } = read(request);
    const data = input.map((item, index) => {
      const vector = embeddingOf(item, dimensions ?? undefined);
      const embedding = encoding_format === "base64" ? asBase64(vector) : vector;
      return { object: "embedding", index, embedding };
    });
    return { object: "list", data, model, usage: { prompt_tokens: inputTokens, total_tokens: inputTokens } };
  },
};

function asBase64(vector: number[]): string {
  return Buffer.from(Float32Array.from(vector).buffer).toString("base64");
}
