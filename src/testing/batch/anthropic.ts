import { anthropic } from "../anthropic/errors.js";
import type { ReceivedRequest } from "../types.js";
import { reject } from "../validation.js";
import { type Account, type BatchApi, jsonLines, recordOf } from "./account.js";
import type { Job, LineReply } from "./job.js";

const MOST_LINES = 100_000;
const MOST_BYTES = 256e6;
const LINE_ID = /^[\w-]{1,64}$/;

export const anthropicBatches: BatchApi = {
  vendor: anthropic,
  routes: [
    { method: "POST", path: /\/v1\/messages\/batches$/, serve: create },
    {
      method: "GET",
      path: /\/v1\/messages\/batches$/,
      serve(account, request) {
        const { jobs, hasMore } = account.page("anthropic", request, "limit", "after_id");
        const data = jobs.map((job) => describe(job, request));
        return { body: { data, has_more: hasMore, first_id: jobs[0]?.id ?? null, last_id: jobs.at(-1)?.id ?? null } };
      },
    },
    {
      method: "GET",
      path: /\/v1\/messages\/batches\/(\w+)$/,
      serve: (account, request, id) => ({ body: describe(account.job(id), request) }),
    },
    {
      method: "POST",
      path: /\/v1\/messages\/batches\/(\w+)\/cancel$/,
      serve(account, request, id) {
        account.job(id).cancel();
        return { body: describe(account.job(id), request) };
      },
    },
    {
      method: "GET",
      path: /\/v1\/messages\/batches\/(\w+)\/results$/,
      serve(account, _request, id) {
        const job = account.job(id);
        if (job.state === "running") reject(`Message Batch ${id} has no available results.`, { status: 404 });
        const lines = job.results().map(({ id, reply }) => ({ custom_id: id, result: resultOf(reply, job) }));
        return { body: jsonLines(lines) };
      },
    },
  ],
};

function create(account: Account, request: ReceivedRequest) {
  if (request.raw.length > MOST_BYTES) reject("Request exceeds the maximum size.", { status: 413 });
  const requests = request.body?.requests;
  if (!Array.isArray(requests)) reject("requests: Field required");
  const lines = requests.map(recordOf).map(({ custom_id: id, params }, index) => {
    if (typeof id !== "string" || !LINE_ID.test(id))
      reject(`requests.${index}.custom_id: String should match pattern '^[a-zA-Z0-9_-]{1,64}$'`);
    return { id, path: "/v1/messages", body: params };
  });
  const flaw = account.flawIn(lines, MOST_LINES);
  if (flaw) reject(`requests: ${flaw}`);
  return { body: describe(account.create("anthropic", "msgbatch_", lines), request, "running") };
}

function describe(job: Job, { headers, path }: ReceivedRequest, state = job.state) {
  const { total, answered, failed } = job.counts;
  const hasEnded = state !== "running";
  const unrun = (why: Job["state"]) => (state === why ? total - answered - failed : 0);
  const prefix = path.slice(0, path.indexOf("/v1/messages/batches"));
  return {
    id: job.id,
    type: "message_batch",
    processing_status: hasEnded ? "ended" : "in_progress",
    // Every line counts as processing until the whole batch has ended.
    request_counts: {
      processing: hasEnded ? 0 : total,
      succeeded: hasEnded ? answered : 0,
      errored: hasEnded ? failed : 0,
      canceled: unrun("cancelled"),
      expired: unrun("expired"),
    },
    created_at: new Date(job.createdAt),
    expires_at: new Date(job.expiresAt),
    ended_at: job.endedAt ? new Date(job.endedAt) : null,
    cancel_initiated_at: state === "cancelled" ? new Date(job.endedAt ?? 0) : null,
    archived_at: null,
    results_url: hasEnded ? `http://${headers.host}${prefix}/v1/messages/batches/${job.id}/results` : null,
  };
}

function resultOf(reply: LineReply | undefined, job: Job): object {
  if (!reply) return { type: job.state === "cancelled" ? "canceled" : "expired" };
  if (reply.status !== 200) return { type: "errored", error: reply.body };
  const usage = { ...recordOf(reply.body.usage), service_tier: "batch" };
  return { type: "succeeded", message: { ...reply.body, usage } };
}
