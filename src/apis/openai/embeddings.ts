import type { WireApi } from "../wire-api.js";
import { chat } from "./chat.js";
import { addressing } from "./shared.js";

/** Errors and usage are shaped as in Chat. */
export const embeddings: WireApi = {
  ...chat,
  name: "embeddings",
  operation: "embeddings",
  ...addressing("/embeddings"),
  modelBound: true,
  codec: undefined,
  wholeness: { isWhole: ({ data }) => Array.isArray(data) && data.length > 0 },
  demand: (...request) => ({ ...chat.demand(...request), outputCap: 0 }),
};
