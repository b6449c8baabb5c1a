import { count, fields, items, type JsonObject, text } from "../../util/json.js";
import { judgeError } from "../index.js";
import { type BatchApi, type BatchStatus, joinLines, postJson } from "./batch-api.js";

const ENDED: unknown[] = ["completed", "failed", "expired", "cancelled"];
const NOT_RUN: unknown[] = ["batch_expired", "batch_cancelled"];

export function openaiBatches(basePath: string): BatchApi {
  const batches = `${basePath}/batches`;
  return {
    mostLines: 50_000,
    hasLabels: true,
    headers: {},
    line: (id, path, request) => `{"custom_id":"${id}","method":"POST","url":"/v1${path}","body":${request}}`,
    async prepare({ label, path, lines }, send) {
      const boundary = crypto.randomUUID();
      const part = (name: string) => `--${boundary}\r\ncontent-disposition: form-data; name="${name}"`;
      const head = `${part("purpose")}\r\n\r\nbatch\r\n${part("file")}; filename="${label}.jsonl"\r\n\r\n`;
      const { json: file } = await send({
        method: "POST",
        path: `${basePath}/files`,
        headers: { "content-type": `multipart/form-data; boundary=${boundary}` },
        body: joinLines(head, lines, "\n", `\n\r\n--${boundary}--\r\n`),
      });
      const metadata = { stormjib: label };
      return postJson(batches, { input_file_id: file.id, endpoint: `/v1${path}`, completion_window: "24h", metadata });
    },
    statusPath: (id) => `${batches}/${id}`,
    cancelPath: (id) => `${batches}/${id}/cancel`,
    readStatus(batch) {
      const { total, completed, failed } = fields(batch.request_counts);
      const files = [batch.output_file_id, batch.error_file_id].filter(text);
      return {
        id: text(batch.id) ?? "",
        label: text(fields(batch.metadata).stormjib),
        createdAt: 1000 * Number(batch.created_at),
        lines: count(total),
        finishedLines: count(completed) + count(failed),
        hasEnded: ENDED.includes(batch.status),
        resultPaths: files.map((file) => `${basePath}/files/${file}/content`),
        failure: batch.status === "failed" ? failureOf(batch) : undefined,
      };
    },
    listPath: (cursor) => `${batches}?limit=100${cursor ? `&after=${cursor}` : ""}`,
    readPage: (page) => ({ batches: page.data, cursor: page.has_more ? text(page.last_id) : undefined }),
    readResult({ custom_id, response, error }) {
      const id = text(custom_id);
      const { status_code, request_id, body } = fields(response);
      if (NOT_RUN.includes(fields(error).code)) return { id };
      if (!status_code)
        return { id, response: { status: judgeError(undefined, {}, { error }).status, body: { error } } };
      return { id, response: { status: count(status_code), requestId: text(request_id), body: fields(body) } };
    },
  };
}

function failureOf(batch: JsonObject): BatchStatus["failure"] {
  const { code, message } = fields(items(fields(batch.errors).data)[0]);
  const kind = code === "token_limit_exceeded" ? "queue_full" : code ? "lasting" : "passing";
  return { kind, message: text(message) ?? "The batch failed." };
}
