import { fields, items, type JsonObject } from "../../../util/json.js";
import { type DroppedSettings, without } from "../../neutral/fit-settings.js";
import { has } from "./models.js";

const BREAKPOINT = "prompt_cache_breakpoint";

/** The members of a request that steer its cache, less what this model refuses. `history` names its list of turns. */
export function fitCacheSettings(
  request: JsonObject,
  history: string,
  model: string,
  dropped: DroppedSettings,
): JsonObject {
  const keepIf = (accepted: boolean, name: string) => ({ [name]: dropped.keepIf(accepted, name, request[name]) });
  const takesOptions = has(model, "cacheOptions");
  const turns = items(request[history]).map(fields);
  const mustUnmark = !takesOptions && turns.some((turn) => partsOf(turn).some((part) => BREAKPOINT in part));
  if (mustUnmark) dropped.add(BREAKPOINT);
  return {
    ...keepIf(takesOptions, "prompt_cache_options"),
    ...keepIf(!has(model, "noCacheRetention"), "prompt_cache_retention"),
    ...(mustUnmark && { [history]: turns.map(unmarked) }),
  };
}

const partsOf = ({ content, output }: JsonObject) => items(content ?? output).map(fields);

function unmarked(turn: JsonObject): JsonObject {
  const parts = partsOf(turn).map((part) => without(part, [BREAKPOINT]));
  return parts.length > 0 ? { ...turn, [turn.content ? "content" : "output"]: parts } : turn;
}
