import { count, fields, isObject, items, type JsonObject, text } from "../../util/json.js";
import { hasError, outOfList } from "../failure.js";
import type { Usage } from "../usage.js";
import type { AnswerFacts, EventKind, StreamReader } from "../wire-api.js";
import { BLOCKED } from "./vendor.js";

const UNFINISHED = new Set<unknown>(["in_progress", "queued"]);
const UPDATE = "interaction.status_update";

export const readTier = ({ service_tier }: JsonObject): string | undefined =>
  service_tier === "standard" ? undefined : text(service_tier);

function readUsage(usage: JsonObject): Usage {
  return {
    inputTokens: count(usage.total_input_tokens) + count(usage.total_tool_use_tokens),
    outputTokens: count(usage.total_output_tokens) + count(usage.total_thought_tokens),
    cacheReadTokens: count(usage.total_cached_tokens),
    cacheWriteTokens: 0,
    reasoningTokens: count(usage.total_thought_tokens),
  };
}

export function facts(interaction: JsonObject): AnswerFacts {
  const { id, model, status, usage } = interaction;
  const find = (list: string, key: string, value: string) =>
    fields(items(fields(usage)[list]).find((item) => fields(item)[key] === value));
  const searches = count(find("grounding_tool_count", "type", "google_search").count);
  return {
    id: text(id),
    usage: isObject(usage) ? readUsage(usage) : undefined,
    model: text(model),
    stopReason: UNFINISHED.has(status) ? undefined : text(status),
    goesOn: UNFINISHED.has(status),
    billing: {
      tier: readTier(interaction),
      // Before Gemini 3, a grounded prompt is billed once, however many searches it makes.
      webSearches: text(model)?.includes("gemini-2") ? Math.min(searches, 1) : searches,
      audioInputTokens: count(find("input_tokens_by_modality", "modality", "audio").tokens),
      audioOutputTokens: count(find("output_tokens_by_modality", "modality", "audio").tokens),
      imageOutputTokens: count(find("output_tokens_by_modality", "modality", "image").tokens),
    },
  };
}

/** An interaction that failed comes with a 200, and may or may not say why. One that policy blocked is an answer. */
export function errorIn(body: unknown): unknown {
  if (hasError(body)) return outOfList(body);
  const { status, errors } = fields(fields(body).interaction ?? body);
  const error = items(errors)[0] ?? { message: "The interaction failed." };
  return status === "failed" && !BLOCKED.includes(text(fields(error).code) ?? "") ? { error } : undefined;
}

export class InteractionStreamReader implements StreamReader {
  complete = false;
  /** All that the events have said about the interaction. */
  #known: JsonObject = {};

  read(data: unknown, name: string | undefined): EventKind {
    if (data === "[DONE]") return "last";
    if (name === "error") return "error";
    if (!isObject(data)) return "malformed";
    const usage = data.usage ?? fields(data.metadata).total_usage;
    this.#known = { ...this.#known, ...(isObject(usage) && { usage }), ...fields(data.interaction) };
    const type = text(data.event_type ?? data.type) ?? name ?? "";
    // A turn that waits for a tool's result is whole, whether or not another event closes it.
    this.complete ||= type === "interaction.requires_action" || (type === UPDATE && data.status === "requires_action");
    // An update that says `failed` is followed by the event that says why.
    if (type === UPDATE) return "quiet";
    if (type === "error" || errorIn(data)) return "error";
    // Earlier revisions of the API say `content.delta` and `interaction.complete`.
    if (type.endsWith(".delta")) return isEmpty(fields(data.delta)) ? "quiet" : "content";
    if (!type.startsWith("interaction.complete")) return "quiet";
    this.complete = true;
    return "last";
  }

  facts(): AnswerFacts {
    return { ...facts(this.#known), goesOn: false };
  }
}

const isEmpty = ({ type, text }: JsonObject) => type === "thought_signature" || text === "";
