import { promptSize } from "../../apis/prompt-size.js";
import type { Allowance } from "../../config/defaults.js";
import type { Bounds } from "../../spend/unit-prices.js";
import { MOST_COUNTED } from "../../util/json.js";
import type { TargetRequest } from "../attempt/target-requests.js";

/** Providers put a preamble of their own before tool definitions and output schemas. */
const PREAMBLE_TOKENS = 750;

/** The most that a request can use, with the allowance in place of whatever it leaves open. */
export function boundsOf({ api, body, source, model }: TargetRequest, allowance: Allowance): Bounds {
  const { textBytes, images, files } = promptSize(body, source);
  const { outputCap = allowance.outputTokens, choices, surcharge = 1, imageTokens } = api.demand(body, model);
  const usesServerTools = api.hasSideEffects(body);
  const unseenInputs = files + Number(usesServerTools) + Number(api.usesStoredState(body));
  const preamble = (body.tools ?? body.output_config ?? body.response_format) ? PREAMBLE_TOKENS : 0;
  return {
    inputTokens: textBytes + preamble + images * imageTokens + unseenInputs * allowance.inputTokens,
    outputTokens: Math.min(outputCap * choices, MOST_COUNTED),
    webSearches: usesServerTools ? allowance.webSearches : 0,
    cacheWrite: api.cacheWrite(body),
    hasAudio: source.includes("audio"),
    surcharge,
  };
}
