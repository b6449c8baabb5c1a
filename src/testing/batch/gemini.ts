import { gemini } from "../gemini/errors.js";
import type { ReceivedRequest } from "../types.js";
import { reject } from "../validation.js";
import { headerOf } from "../wire.js";
import { type Account, type BatchApi, jsonLines, objectsIn, recordOf } from "./account.js";
import type { Job, LineReply } from "./job.js";

const MOST_INLINE_BYTES = 20e6;
const STATES = {
  running: "RUNNING",
  completed: "SUCCEEDED",
  cancelled: "CANCELLED",
  expired: "EXPIRED",
  failed: "FAILED",
};
/** A line's error has gRPC's code, where a response has HTTP's. */
const RPC_CODES: Record<number, number> = { 400: 3, 401: 16, 403: 7, 404: 5, 429: 8, 500: 13, 503: 14 };

export const geminiBatches: BatchApi = {
  vendor: gemini,
  routes: [
    {
      method: "POST",
      path: /\/upload\/v1\w*\/files$/,
      serve(account, { headers, path }) {
        const id = account.issuer.id("");
        account.files.set(id, Buffer.alloc(0));
        return { headers: { "x-goog-upload-url": `http://${headers.host}${path.split("?")[0]}/${id}` }, body: {} };
      },
    },
    {
      method: "POST",
      path: /\/upload\/v1\w*\/files\/(\w+)$/,
      serve(account, request, id) {
        const before = account.file(id).subarray(0, Number(headerOf(request, "x-goog-upload-offset") ?? 0));
        account.files.set(id, Buffer.concat([before, request.raw]));
        const isFinal = headerOf(request, "x-goog-upload-command")?.includes("finalize");
        const file = { name: `files/${id}`, sizeBytes: String(account.file(id).length), state: "ACTIVE" };
        return { headers: { "x-goog-upload-status": isFinal ? "final" : "active" }, body: isFinal ? { file } : {} };
      },
    },
    {
      method: "GET",
      path: /\/v1\w*\/files\/([\w-]+):download$/,
      serve: (account, _request, id) => ({ body: account.file(id) }),
    },
    { method: "POST", path: /\/v1\w*\/models\/([^/:]+):batchGenerateContent$/, serve: create },
    {
      method: "GET",
      path: /\/v1\w*\/batches$/,
      serve(account, request) {
        const { jobs, hasMore } = account.page("gemini", request, "pageSize", "pageToken");
        const operations = jobs.map((job) => describe(account, job));
        return { body: { operations, nextPageToken: hasMore ? jobs.at(-1)?.id : undefined } };
      },
    },
    {
      method: "GET",
      path: /\/v1\w*\/batches\/(\w+)$/,
      serve: (account, _request, id) => ({ body: describe(account, account.job(id)) }),
    },
    {
      method: "POST",
      path: /\/v1\w*\/batches\/(\w+):cancel$/,
      serve(account, _request, id) {
        account.job(id).cancel();
        return { body: {} };
      },
    },
  ],
};

function create(account: Account, request: ReceivedRequest, model: string) {
  if (request.raw.length > MOST_INLINE_BYTES) reject("Request payload size exceeds the limit: 20971520 bytes.");
  const { displayName, inputConfig } = recordOf(request.body?.batch);
  const { fileName, requests } = recordOf(inputConfig);
  const inline = recordOf(requests).requests;
  if (!fileName && !Array.isArray(inline)) reject("batch.inputConfig must have a fileName or requests.");
  const given = Array.isArray(inline)
    ? inline.map(recordOf)
    : objectsIn(account.file(String(fileName).replace("files/", "")));
  const lines = given.map(({ key, request }, index) => {
    const { model: _repeated, ...body } = recordOf(request);
    return { id: String(key ?? index), path: `/v1beta/models/${model}:generateContent`, body };
  });
  const flaw = account.flawIn(lines, Infinity);
  if (flaw) reject(flaw);
  const labels = fileName ? undefined : given.map(({ metadata }) => metadata);
  const job = account.create("gemini", "", lines, { model: `models/${model}`, displayName, labels });
  return { body: describe(account, job, "running") };
}

function describe(account: Account, job: Job, state = job.state) {
  const { total, answered, failed } = job.counts;
  const name = `batches/${job.id}`;
  // A batch that expires or is cancelled gives no results, not even of the lines that it ran.
  const output = state === "completed" ? outputOf(account, job) : undefined;
  const metadata = {
    "@type": "type.googleapis.com/google.ai.generativelanguage.v1main.GenerateContentBatch",
    name,
    model: job.details.model,
    displayName: job.details.displayName,
    state: `BATCH_STATE_${STATES[state]}`,
    createTime: new Date(job.createdAt),
    batchStats: { requestCount: `${total}`, successfulRequestCount: `${answered}`, failedRequestCount: `${failed}` },
    output,
  };
  return { name, metadata, done: state === "running" ? undefined : true, response: output };
}

function outputOf(account: Account, job: Job): object {
  const { labels } = job.details;
  if (Array.isArray(labels)) {
    const results = job.results().reverse();
    const inlinedResponses = results.map(({ reply }, index) => ({ ...resultOf(reply), metadata: labels[index] }));
    return { inlinedResponses: { inlinedResponses } };
  }
  const id = `batch-${job.id}`;
  if (!account.files.has(id))
    account.files.set(
      id,
      Buffer.from(jsonLines(job.results().map(({ id, reply }) => ({ key: id, ...resultOf(reply) })))),
    );
  return { responsesFile: `files/${id}` };
}

function resultOf(reply: LineReply | undefined): object {
  if (reply?.status === 200) return { response: reply.body };
  return { error: { code: RPC_CODES[reply?.status ?? 500] ?? 13, message: recordOf(reply?.body.error).message } };
}
