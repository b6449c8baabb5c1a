import * as v from "valibot";
import { embeddingOf } from "../answer.js";
import type { ReceivedRequest } from "../types.js";
import { integer, parse, unchecked } from "../validation.js";
import type { Endpoint } from "../wire.js";
import { gemini, rejectFlaw } from "./errors.js";
import { anyContent, proto, repeated } from "./schema.js";

const fields = {
  content: anyContent,
  outputDimensionality: v.optional(v.pipe(integer(1), v.maxValue(3072))),
  ...unchecked("embedContentConfig", "model", "taskType", "title"),
};
const single = proto(fields);
const batch = proto({
  requests: v.pipe(
    repeated(proto({ ...fields, model: v.string() })),
    v.nonEmpty("requests must not be empty"),
    v.maxLength(100, "at most 100 requests can be in one batch"),
  ),
  ...unchecked("model"),
});

const readSingle = ({ body }: ReceivedRequest) => parse(single, body, rejectFlaw);
const readBatch = ({ body }: ReceivedRequest) => parse(batch, body, rejectFlaw);

function embed({ content, outputDimensionality }: v.InferOutput<typeof single>): object {
  return { values: embeddingOf(content.parts, outputDimensionality) };
}

export const embedContent: Endpoint = {
  api: "embeddings",
  vendor: gemini,
  validate: readSingle,
  body: ({ request }) => ({ embedding: embed(readSingle(request)) }),
};

export const batchEmbedContents: Endpoint = {
  api: "embeddings",
  vendor: gemini,
  validate: readBatch,
  body: ({ request }) => ({ embeddings: readBatch(request).requests.map(embed) }),
};
