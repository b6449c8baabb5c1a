import type { WireApi } from "../wire-api.js";
import { responses } from "./responses.js";
import { addressing } from "./shared.js";

/** A model shortens a Responses conversation. Its summary is encrypted, so no other vendor can stand in. */
export const compaction: WireApi = {
  ...responses,
  ...addressing("/responses/compact"),
  name: "compaction",
  codec: undefined,
  hasSideEffects: () => false,
  wholeness: { isWhole: ({ output }) => Array.isArray(output) },
};
