import type { Codec } from "./neutral/codec.js";
import type { WireApi } from "./wire-api.js";

const CODECS = new Map<WireApi, Codec>();

/** `undefined` for an API whose answers have no equal elsewhere, such as embeddings. */
export function codecOf(api: WireApi): Codec | undefined {
  return CODECS.get(api);
}
