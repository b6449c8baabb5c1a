import type { BatchStatus } from "../../apis/batch/batch-api.js";
import { BatchApiError, type BatchClient } from "./client.js";
import type { Job } from "./job-store.js";

/** How far our clock may be ahead of the provider's. */
const CLOCK_SKEW_MS = 86_400_000;

/**
 * Looks for a job whose creation was never confirmed. Where the API keeps no label, a batch of the same size may be
 * anyone's until it ends and its results can be read, and so long the answer is `unsure`. `others` holds the ids of
 * batches that are known not to be it, and is added to.
 */
export async function findBatch(
  client: BatchClient,
  job: Job,
  others: Set<string>,
): Promise<BatchStatus | "absent" | "unsure"> {
  let isUnsure = false;
  for await (const batch of client.list(job.hold.at - CLOCK_SKEW_MS)) {
    if (batch.label === job.label) return batch;
    if (client.api.hasLabels || batch.lines !== job.size || others.has(batch.id)) continue;
    if (!batch.hasEnded) isUnsure = true;
    else if (await hasResultsOf(job, batch, client)) return batch;
    else others.add(batch.id);
  }
  return isUnsure ? "unsure" : "absent";
}

async function hasResultsOf({ label }: Job, batch: BatchStatus, client: BatchClient): Promise<boolean> {
  for await (const { id } of client.results(batch)) if (id) return id.startsWith(label);
  if (batch.resultPaths.length > 0) throw new BatchApiError("Its results are cut short.");
  return false;
}
