import { setTimeout as sleep } from "node:timers/promises";
import type { BatchStatus } from "../../apis/batch/batch-api.js";
import { messageOf } from "../../core/errors.js";
import type { Transport } from "../../transport/transport.js";
import { BatchApiError, BatchClient, batchApiOf } from "./client.js";
import { Collector } from "./collector.js";
import { findBatch } from "./find-batch.js";
import { NO_COST } from "./job-money.js";
import type { Job } from "./job-store.js";
import { inDoubt, Submitter, type SubmitterParts } from "./submitter.js";

const FIRST_POLL_MS = 100;
const LONGEST_POLL_MS = 30_000;
/** How long after a creation that went unanswered a batch may yet appear in the provider's list. */
const APPEARS_WITHIN_MS = 60_000;
const DOUBT_POLL_MS = 3000;
/** How many rounds in a row may meet nothing but errors: about five minutes' worth. */
const MOST_FAILED_ROUNDS = 22;

export interface ProviderRunParts extends SubmitterParts {
  readonly transport: Transport;
  /** If not, it only collects what an earlier run submitted. */
  readonly submits: boolean;
  readonly appearsWithinMs?: number | undefined;
}

/** What this process has learned about a job. */
interface Watch {
  readonly others: Set<string>;
  finishedLines: number;
  isCancelled: boolean;
}

/** Sends the remaining lines through the providers' batch APIs, waits for them, and writes their results. */
export class ProviderRun {
  readonly #parts: ProviderRunParts;
  readonly #collector: Collector;
  readonly #submitter: Submitter;
  readonly #watches = new WeakMap<Job, Watch>();
  #error: BatchApiError | undefined;

  constructor(parts: ProviderRunParts) {
    this.#parts = parts;
    this.#collector = new Collector(parts, parts.money);
    this.#submitter = new Submitter(parts, (name) => this.#clientFor(name));
  }

  /** Ends when no batch is left and, before the deadline, no line either. */
  async finish(): Promise<void> {
    const { store, stop, progress, deadline, submits } = this.#parts;
    const maySubmit = () => submits && Date.now() < deadline && progress.remaining > 0;
    let [pauseMs, failedRounds] = [FIRST_POLL_MS, 0];
    for (const job of store.jobs) if (!job.batchId) this.#parts.listener.notice(inDoubt(job));
    while (!stop.reason && (store.jobs.size > 0 || maySubmit())) {
      const remaining = progress.remaining;
      this.#error = undefined;
      if (maySubmit()) await this.#guarded(() => this.#submitter.submitDue());
      for (const job of store.jobs) if (!stop.reason) await this.#guarded(() => this.#advance(job), job);
      this.#showProgress();

      const error = this.#error as BatchApiError | undefined;
      const hasAdvanced = progress.remaining < remaining;
      failedRounds = error && !hasAdvanced ? failedRounds + 1 : 0;
      if (error && failedRounds === 2) this.#parts.listener.notice(`Trying again: ${error.message}`);
      // Until a deadline, an outage is sat out, since the lines may yet run live.
      const awaitsDeadline = deadline < Infinity && Date.now() < deadline + LONGEST_POLL_MS;
      if (error && failedRounds >= MOST_FAILED_ROUNDS && !awaitsDeadline)
        stop.request({ code: "outage", message: error.message });
      const isInDoubt = !error && [...store.jobs].some((job) => this.#mayYetAppear(job));
      pauseMs = hasAdvanced ? FIRST_POLL_MS : Math.min(1.5 * pauseMs, isInDoubt ? DOUBT_POLL_MS : LONGEST_POLL_MS);
      const untilDeadline = deadline - Date.now();
      const waitMs = Math.max(pauseMs, error?.retryAfterMs ?? 0);
      if (untilDeadline > 0 && untilDeadline <= waitMs) pauseMs = FIRST_POLL_MS;
      if (store.jobs.size > 0 || maySubmit())
        await sleep(untilDeadline > 0 ? Math.min(waitMs, untilDeadline) : waitMs, undefined, stop).catch(() => {});
    }
  }

  /** An error that may pass is left for the next round. Any other stops the run. */
  async #guarded(step: () => Promise<void>, job?: Job): Promise<void> {
    const { stop, store } = this.#parts;
    try {
      await step();
    } catch (error) {
      const isApis = error instanceof BatchApiError;
      const subject = job ? `${job.target}, batch ${job.batchId ?? job.label}: ` : "";
      const remedy =
        job && isApis && error.status === 404 ? ` If it is gone for good, delete ${store.pathOf(job)}.` : "";
      if (isApis && error.isPassing) this.#error = error;
      else stop.request({ code: isApis ? error.reason : "cannot_write", message: subject + messageOf(error) + remedy });
    }
  }

  async #advance(job: Job): Promise<void> {
    const client = this.#clientFor(job.provider);
    const watch = this.#watchOf(job);
    const batch = job.batchId ? await client.status(job.batchId) : await this.#find(job, client);
    if (!batch) return;
    watch.finishedLines = batch.finishedLines;
    if (batch.hasEnded) return this.#end(job, batch, client);
    if (Date.now() < this.#parts.deadline || watch.isCancelled) return;
    // A batch that has ended since, or is being cancelled already, may refuse.
    await client.send({ method: "POST", path: client.api.cancelPath(batch.id) }).catch((error: BatchApiError) => {
      if (error.isPassing) throw error;
    });
    watch.isCancelled = true;
    this.#parts.listener.notice(`The deadline has come, so ${batch.id} is cancelled. What it leaves will run live.`);
  }

  /** Gives a job up, and so lets its lines be sent again, only once it is certain that it was never created. */
  async #find(job: Job, client: BatchClient): Promise<BatchStatus | undefined> {
    const { store } = this.#parts;
    const { others } = this.#watchOf(job);
    if (job.doubtedAt === undefined) {
      job.doubtedAt = Date.now();
      await store.save(job);
    }
    for (const { batchId } of store.jobs) if (batchId) others.add(batchId);
    const wouldHaveAppeared = !this.#mayYetAppear(job);
    const found = await findBatch(client, job, others);
    if (found === "absent" && wouldHaveAppeared) await this.#close(job, false);
    if (typeof found === "string") return undefined;
    job.batchId = found.id;
    await store.save(job);
    return found;
  }

  #mayYetAppear({ batchId, doubtedAt = Infinity }: Job): boolean {
    return !batchId && Date.now() < doubtedAt + (this.#parts.appearsWithinMs ?? APPEARS_WITHIN_MS);
  }

  async #end(job: Job, batch: BatchStatus, client: BatchClient): Promise<void> {
    const { store, stop, deadline } = this.#parts;
    const { failure } = batch;
    const cost = await this.#collector.collect(job, await store.lines(job), batch, client);
    if (!cost) return;
    await this.#close(job, Date.now() < deadline && (!failure || failure.kind === "passing"), cost);
    const message = `${job.target}, batch ${batch.id}: ${client.redact(failure?.message ?? "")}`;
    if (failure?.kind === "queue_full") this.#submitter.shrink(job, message);
    else if (failure?.kind === "lasting") stop.request({ code: "batch_failed", message });
    else this.#submitter.grow();
  }

  async #close(job: Job, countsAsTry: boolean, cost = NO_COST): Promise<void> {
    const { store, money } = this.#parts;
    const lines = await store.lines(job);
    await money.settle(job, cost);
    await store.remove(job);
    this.#collector.release(lines, countsAsTry);
    this.#submitter.mayHaveWork = true;
  }

  #showProgress(): void {
    const { store, progress } = this.#parts;
    const sum = (count: (job: Job) => number) => [...store.jobs].reduce((total, job) => total + count(job), 0);
    progress.submitted = sum(({ size }) => size);
    progress.submittedAndRun = sum((job) => this.#watchOf(job).finishedLines);
  }

  #watchOf(job: Job): Watch {
    const watch = this.#watches.get(job) ?? {
      others: new Set(),
      finishedLines: 0,
      isCancelled: false,
    };
    this.#watches.set(job, watch);
    return watch;
  }

  #clientFor(name: string): BatchClient {
    const provider = this.#parts.engine.routes.providers.find((known) => known.name === name);
    const api = provider && batchApiOf(provider);
    if (!api) throw new Error(`The provider "${name}" must be configured as it was when this was submitted.`);
    return new BatchClient(provider, api, this.#parts.transport, this.#parts.stop.signal);
  }
}
