import { openai } from "../openai/errors.js";
import type { ReceivedRequest } from "../types.js";
import { reject } from "../validation.js";
import { headerOf } from "../wire.js";
import { type Account, type BatchApi, jsonLines, objectsIn, recordOf } from "./account.js";
import type { BatchLine, Job } from "./job.js";

const MOST_LINES = 50_000;
const MOST_BYTES = 200e6;
const ENDPOINTS: unknown[] = ["/v1/chat/completions", "/v1/responses", "/v1/embeddings"];

const seconds = (ms: number) => Math.floor(ms / 1000);

export const openaiBatches: BatchApi = {
  vendor: openai,
  routes: [
    { method: "POST", path: /\/v1\/files$/, serve: upload },
    {
      method: "GET",
      path: /\/v1\/files\/([\w-]+)\/content$/,
      serve: (account, _request, id) => ({ body: account.file(id) }),
    },
    { method: "POST", path: /\/v1\/batches$/, serve: create },
    {
      method: "GET",
      path: /\/v1\/batches$/,
      serve(account, request) {
        const { jobs, hasMore } = account.page("openai", request, "limit", "after");
        const data = jobs.map((job) => describe(account, job));
        return { body: { object: "list", data, has_more: hasMore, first_id: jobs[0]?.id, last_id: jobs.at(-1)?.id } };
      },
    },
    {
      method: "GET",
      path: /\/v1\/batches\/(\w+)$/,
      serve: (account, _request, id) => ({ body: describe(account, account.job(id)) }),
    },
    {
      method: "POST",
      path: /\/v1\/batches\/(\w+)\/cancel$/,
      serve(account, _request, id) {
        const job = account.job(id);
        if (job.state !== "running") reject(`Cannot cancel a batch with status '${job.state}'.`, { status: 409 });
        job.cancel();
        return { body: { ...describe(account, job), status: "cancelling" } };
      },
    },
  ],
};

function upload(account: Account, request: ReceivedRequest) {
  const file = formPart(request, "file") ?? reject("'file' is a required property");
  const purpose = String(formPart(request, "purpose") ?? reject("'purpose' is a required property"));
  if (file.length > MOST_BYTES) reject("The file is larger than 200 MB.", { status: 413 });
  const id = account.issuer.id("file-");
  account.files.set(id, file);
  return { body: { id, object: "file", bytes: file.length, created_at: seconds(Date.now()), purpose } };
}

/** `Response.formData` would do, but it is asynchronous. */
function formPart(request: ReceivedRequest, name: string): Buffer | undefined {
  const boundary = /boundary="?([^";]+)/.exec(headerOf(request, "content-type") ?? "")?.[1];
  const named = request.raw.indexOf(`; name="${name}"`);
  if (!boundary || named < 0) return undefined;
  const start = request.raw.indexOf("\r\n\r\n", named) + 4;
  return request.raw.subarray(start, request.raw.indexOf(`\r\n--${boundary}`, start));
}

function create(account: Account, { body }: ReceivedRequest) {
  const { input_file_id, endpoint, completion_window, metadata = null } = recordOf(body);
  if (!ENDPOINTS.includes(endpoint)) reject("Invalid value for 'endpoint'.", { param: "endpoint" });
  if (completion_window !== "24h") reject("Invalid value for 'completion_window'.", { param: "completion_window" });
  const lines = objectsIn(account.file(String(input_file_id))).map(({ custom_id, url, body }) => ({
    id: String(custom_id),
    path: String(url),
    body,
  }));
  const error = validationError(account, lines, endpoint);
  const errors = error ? { object: "list", data: [{ ...error, param: null, line: null }] } : null;
  const job = account.create("openai", "batch_", lines, {
    input_file_id,
    endpoint,
    completion_window,
    metadata,
    errors,
  });
  if (error) job.end("failed");
  return { body: { ...describe(account, job, "running"), status: "validating", errors: null } };
}

/** These fail a batch only after it has been created. */
function validationError(account: Account, lines: readonly BatchLine[], endpoint: unknown) {
  const flaw = account.flawIn(lines, MOST_LINES);
  if (flaw) return { code: "invalid_request", message: flaw };
  if (lines.some(({ path }) => path !== endpoint))
    return { code: "invalid_url", message: "The URL of a request does not match the batch's endpoint." };
  if (new Set(lines.map(({ body }) => recordOf(body).model)).size > 1)
    return { code: "mismatched_model", message: "Each batch must contain requests for a single model." };
  const running = account.jobs.filter((job) => job.vendor === "openai" && job.state === "running");
  const queued = running.reduce((sum, job) => sum + job.counts.total, lines.length);
  return queued > (account.options.maxQueued ?? Infinity)
    ? { code: "token_limit_exceeded", message: "Enqueued token limit reached. Please try again later." }
    : undefined;
}

function describe(account: Account, job: Job, state = job.state) {
  const { total, answered, failed } = job.counts;
  if (state !== "running" && state !== "failed" && !("output_file_id" in job.details)) writeResults(account, job);
  return {
    id: job.id,
    object: "batch",
    ...job.details,
    status: state === "running" ? "in_progress" : state,
    created_at: seconds(job.createdAt),
    expires_at: seconds(job.expiresAt),
    request_counts: { total, completed: answered, failed },
  };
}

function writeResults(account: Account, job: Job): void {
  const lines = job.results().map(({ id, reply }) => ({
    id: account.issuer.id("batch_req_"),
    custom_id: id,
    response: reply ? { status_code: reply.status, request_id: account.issuer.id("req_"), body: reply.body } : null,
    error: reply
      ? null
      : { code: `batch_${job.state}`, message: `The batch was ${job.state} before this request ran.` },
  }));
  const save = (areAnswers: boolean) => {
    const part = lines.filter(({ response }) => (response?.status_code === 200) === areAnswers);
    if (part.length === 0) return null;
    const id = account.issuer.id("file-");
    account.files.set(id, Buffer.from(jsonLines(part)));
    return id;
  };
  Object.assign(job.details, { output_file_id: save(true), error_file_id: save(false) });
}
