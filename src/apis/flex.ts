import type { JsonObject } from "../util/json.js";

/** OpenAI's name for it, then Gemini's. */
const TIER_FIELDS = ["service_tier", "serviceTier"];

/** The field by which a request asks for the flex tier, if it does. */
export function flexField(body: JsonObject): string | undefined {
  return TIER_FIELDS.find((field) => body[field] === "flex");
}
