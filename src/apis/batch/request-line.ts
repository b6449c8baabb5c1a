import { quoted } from "../../util/clip.js";
import { type JsonObject, text } from "../../util/json.js";
import { BATCH_PATHS, MESSAGES_PATH } from "./request-body.js";

/** Where OpenAI's and Anthropic's batch files keep a line's id. */
export const ID_FIELD = "custom_id";
/** The fields that hold the request: OpenAI's, then Anthropic's. */
export const BODY_FIELDS = ["body", "params"] as const;

/** A line of a provider's own batch file. */
export interface ProviderLine {
  readonly path: string;
  readonly bodyField: (typeof BODY_FIELDS)[number];
}

/** Returns a string that says what is wrong with a bad line, and `undefined` for one in no provider's format. */
export function readProviderLine(line: JsonObject): ProviderLine | string | undefined {
  if ("params" in line) return { path: MESSAGES_PATH, bodyField: "params" };
  return "body" in line ? readOpenAiLine(line) : undefined;
}

function readOpenAiLine({ method = "POST", url }: JsonObject): ProviderLine | string {
  if (typeof method !== "string") return "its method must be POST";
  if (method.toUpperCase() !== "POST") return `its method must be POST, not ${quoted(method)}`;
  // Azure's batch files leave out the version.
  const path = BATCH_PATHS.find((known) => known === url || known === `/v1${text(url)}`);
  return path ? { path, bodyField: "body" } : `its url must be one of ${BATCH_PATHS.join(", ")}`;
}
