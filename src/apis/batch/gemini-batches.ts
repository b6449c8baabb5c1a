import { count, fields, text } from "../../util/json.js";
import { type BatchApi, joinLines, postJson } from "./batch-api.js";

/** By gRPC's code, which is what a line's error has. */
const HTTP_STATUS: Record<number, number> = {
  3: 400,
  4: 504,
  5: 404,
  7: 403,
  8: 429,
  9: 400,
  11: 400,
  14: 503,
  16: 401,
};
const CANCELLED = 1;

/** Always by file: results that are inline come as one JSON value, which would have to be held whole. */
export function geminiBatches(basePath: string): BatchApi {
  const root = basePath.replace(/\/v1(alpha|beta1?)?$/, "");
  const api = `${root}/v1beta`;
  return {
    mostLines: 100_000,
    hasLabels: true,
    headers: {},
    line: (id, _path, request) => `{"key":"${id}","request":${request}}`,
    async prepare({ label, path, lines }, send) {
      const body = joinLines("", lines, "\n", "\n");
      const start = {
        "x-goog-upload-protocol": "resumable",
        "x-goog-upload-command": "start",
        "x-goog-upload-header-content-length": String(body.length),
        "x-goog-upload-header-content-type": "application/jsonl",
      };
      const started = await send(postJson(`${root}/upload/v1beta/files`, { file: { displayName: label } }, start));
      const { pathname, search } = new URL(started.headers["x-goog-upload-url"] ?? "");
      const headers = { "x-goog-upload-command": "upload, finalize", "x-goog-upload-offset": "0" };
      const { json } = await send({ method: "POST", path: pathname + search, headers, body });
      const model = path.slice(path.indexOf("/models/"), path.lastIndexOf(":"));
      const batch = { displayName: label, inputConfig: { fileName: fields(json.file).name } };
      return postJson(`${api}${model}:batchGenerateContent`, { batch });
    },
    statusPath: (id) => `${api}/${id}`,
    cancelPath: (id) => `${api}/${id}:cancel`,
    readStatus({ name, metadata, response, error }) {
      const { displayName, state, createTime, batchStats, output } = fields(metadata);
      const { requestCount, successfulRequestCount = 0, failedRequestCount = 0 } = fields(batchStats);
      const file = text(fields(output).responsesFile ?? fields(response).responsesFile);
      const { code, message } = fields(error);
      const status = HTTP_STATUS[Number(code)] ?? 500;
      const kind = status === 429 ? "queue_full" : status < 500 ? "lasting" : "passing";
      return {
        id: text(name) ?? "",
        label: text(displayName),
        createdAt: Date.parse(String(createTime)),
        lines: count(Number(requestCount)),
        finishedLines: count(Number(successfulRequestCount) + Number(failedRequestCount)),
        hasEnded: /_(SUCCEEDED|FAILED|CANCELLED|EXPIRED)$/.test(String(state)),
        resultPaths: file ? [`${root}/download/v1beta/${file}:download?alt=media`] : [],
        failure: String(state).endsWith("_FAILED")
          ? { kind, message: text(message) ?? "The batch failed." }
          : undefined,
      };
    },
    listPath: (cursor) => `${api}/batches?pageSize=100${cursor ? `&pageToken=${encodeURIComponent(cursor)}` : ""}`,
    readPage: (page) => ({ batches: page.operations ?? [], cursor: text(page.nextPageToken) }),
    readResult({ key, response, error, status }) {
      const id = text(key);
      if (response) return { id, response: { status: 200, body: fields(response) } };
      const cause = fields(error ?? status);
      if (cause.code === CANCELLED) return { id };
      const code = Number(cause.code) >= 400 ? Number(cause.code) : (HTTP_STATUS[Number(cause.code)] ?? 500);
      return { id, response: { status: code, body: { error: { ...cause, code } } } };
    },
  };
}
