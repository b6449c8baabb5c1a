import { count, fields, text } from "../../util/json.js";
import { judgeError } from "../index.js";
import { type BatchApi, joinLines, postJson } from "./batch-api.js";

export function anthropicBatches(basePath: string): BatchApi {
  const batches = `${basePath}/v1/messages/batches`;
  return {
    mostLines: 100_000,
    hasLabels: false,
    headers: { "anthropic-version": "2023-06-01" },
    line: (id, _path, request) => `{"custom_id":"${id}","params":${request}}`,
    prepare: async ({ lines }) => postJson(batches, joinLines('{"requests":[', lines, ",", "]}")),
    statusPath: (id) => `${batches}/${id}`,
    cancelPath: (id) => `${batches}/${id}/cancel`,
    readStatus(batch) {
      const counts = fields(batch.request_counts);
      const lines = Object.values(counts).reduce((sum: number, each) => sum + count(each), 0);
      return {
        id: text(batch.id) ?? "",
        label: undefined,
        createdAt: Date.parse(String(batch.created_at)),
        lines,
        finishedLines: lines - count(counts.processing),
        hasEnded: batch.processing_status === "ended",
        // Not `results_url`: the key goes to the configured address, and to no other.
        resultPaths: batch.results_url ? [`${batches}/${batch.id}/results`] : [],
      };
    },
    listPath: (cursor) => `${batches}?limit=100${cursor ? `&after_id=${cursor}` : ""}`,
    readPage: (page) => ({ batches: page.data, cursor: page.has_more ? text(page.last_id) : undefined }),
    readResult(line) {
      const id = text(line.custom_id);
      const { type, message, error } = fields(line.result);
      if (type === "succeeded") return { id, response: { status: 200, body: fields(message) } };
      if (type !== "errored") return { id };
      const body = fields(error);
      return {
        id,
        response: { status: judgeError(undefined, {}, body).status, requestId: text(body.request_id), body },
      };
    },
  };
}
