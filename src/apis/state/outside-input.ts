import { items, type JsonObject } from "../../util/json.js";
import type { WireApi } from "../wire-api.js";

/** Models that search the web unasked: OpenAI's, Perplexity's, Groq's, and any at OpenRouter with `:online`. */
const SEARCHING_MODEL = /-search(-|$)|deep-research|(^|\/)(sonar|compound)(-|$)|:online/;

/** What turns a search on, with no tool, at xAI, Qwen and OpenRouter. */
const asksForSearch = ({ search_parameters, enable_search, plugins }: JsonObject) =>
  search_parameters != null || enable_search === true || items(plugins).length > 0;

/** Whether an answer may draw on more than its request: stored state, server tools or the web. */
export const usesOutsideInput = (api: WireApi, body: JsonObject, model: string): boolean =>
  api.usesStoredState(body) ||
  api.usesServerTools(body) ||
  (api.storedState?.usedBy(body).length ?? 0) > 0 ||
  SEARCHING_MODEL.test(model) ||
  asksForSearch(body);
