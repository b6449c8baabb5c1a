import { anthropicBatches } from "./anthropic-batches.js";
import type { BatchApi } from "./batch-api.js";
import { geminiBatches } from "./gemini-batches.js";
import { openaiBatches } from "./openai-batches.js";

const BATCH_APIS = new Map([
  ["anthropic", anthropicBatches],
  ["openai", openaiBatches],
  ["gemini", geminiBatches],
]);

/** `kind` is a provider's `api` option. */
export const batchApiFor = (kind: string, basePath: string): BatchApi | undefined => BATCH_APIS.get(kind)?.(basePath);
