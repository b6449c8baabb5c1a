import { fields, items } from "../../util/json.js";
import type { WireApi } from "../wire-api.js";
import { generateContent, modelPath } from "./generate.js";

/** Addressed, and failing, as generation does; but the body repeats the model's name. */
export const embedContent: WireApi = {
  ...generateContent,
  name: "gemini-embeddings",
  operation: "embeddings",
  modelBound: true,
  codec: undefined,
  wholeness: { isWhole: ({ embedding, embeddings }) => embedding != null || items(embeddings).length > 0 },
  demand: (...request) => ({ ...generateContent.demand(...request), outputCap: 0 }),
  serves: (path) => path.endsWith(":embedContent") || path.endsWith(":batchEmbedContents"),
  address(outgoing) {
    const { model, body } = outgoing;
    const name = `models/${model.replace(/^models\//, "")}`;
    const requests = items(body.requests).map((request) => ({ ...fields(request), model: name }));
    const patch = { ...(body.model !== undefined && { model: name }), ...(requests.length > 0 && { requests }) };
    return { path: modelPath(outgoing), patch };
  },
};
