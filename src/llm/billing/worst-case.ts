import { maxOutputOf } from "../../apis/billing/output-caps.js";
import { preambleTokens, promptSize } from "../../apis/prompt-size.js";
import type { Allowance } from "../../config/defaults.js";
import type { Bounds } from "../../spend/unit-prices.js";
import { MOST_COUNTED } from "../../util/json.js";
import type { TargetRequest } from "../attempt/target-requests.js";

/** The most that a request can use, with the allowance in place of whatever it leaves open. */
export function worstCaseOf(
  { api, body, source, model }: TargetRequest,
  allowance: Allowance,
  { textBytes, images, files, hasAudio = false } = promptSize(body, source),
): Bounds {
  const {
    outputCap = maxOutputOf(model) ?? allowance.outputTokens,
    choices,
    surcharge = 1,
    imageTokens,
    wantsAudio = false,
  } = api.demand(body, model);
  const usesServerTools = api.usesServerTools(body);
  const usesStoredState = api.usesStoredState(body);
  const unseenInputs = files + Number(usesServerTools) + Number(usesStoredState);
  return {
    inputTokens: textBytes + preambleTokens(body) + images * imageTokens + unseenInputs * allowance.inputTokens,
    outputTokens: Math.min(outputCap * choices, MOST_COUNTED),
    webSearches: usesServerTools ? allowance.webSearches : 0,
    cacheWrite: api.cacheWrite(body),
    // What is stored may be anything.
    hasAudioInput: hasAudio || usesStoredState,
    hasAudioOutput: wantsAudio,
    surcharge,
  };
}
