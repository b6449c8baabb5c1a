import type { Listener } from "../progress.js";
import type { RunParts } from "../run/run.js";
import type { BatchApiError, BatchClient } from "./client.js";
import { type JobMoney, NO_COST } from "./job-money.js";
import type { Job, JobStore } from "./job-store.js";
import { type Pack, Packer } from "./packer.js";

const TOO_LARGE = 413;
const GROWTH = 1.25;

export interface SubmitterParts extends RunParts {
  readonly store: JobStore;
  readonly money: JobMoney;
  readonly listener: Listener;
  /** Epoch milliseconds. */
  readonly deadline: number;
}

export const inDoubt = ({ target }: Job) =>
  `${target} may have taken a batch without saying so. Its lines wait until that is certain.`;

/** Creates batches: each is saved, then funded, and only then sent, and it is sent once. */
export class Submitter {
  /** Lines, money or room in the provider's queue may have come free since the last pass. */
  mayHaveWork = true;
  readonly #parts: SubmitterParts;
  readonly #packer: Packer;
  readonly #clientFor: (provider: string) => BatchClient;
  #mostJobs = Infinity;

  constructor(parts: SubmitterParts, clientFor: (provider: string) => BatchClient) {
    this.#parts = parts;
    this.#packer = new Packer(parts, parts.money);
    this.#clientFor = clientFor;
  }

  async submitDue(): Promise<void> {
    const { store, stop, deadline, listener } = this.#parts;
    if (!this.mayHaveWork || store.jobs.size >= this.#mostJobs) return;
    for await (const pack of this.#packer.packs()) {
      if (stop.reason || Date.now() >= deadline || !(await this.#submit(pack))) return;
      if (store.jobs.size >= this.#mostJobs) return;
    }
    this.mayHaveWork = false;
    // A batch costs less than was reserved for it, so while one is out there may yet be money for more.
    const { obstacle } = this.#packer;
    if (obstacle && store.jobs.size === 0) stop.request(obstacle);
    else if (obstacle) listener.notice(`The rest wait for these to come back. ${obstacle.message}`);
  }

  /** After a batch that the provider had no room for: smaller ones, and no more of them than it has now. */
  shrink({ size }: Job, message: string): void {
    if (size === 1) this.#parts.stop.request({ code: "outage", message });
    this.#packer.mostLines = Math.ceil(size / 2);
    this.#mostJobs = Math.max(1, this.#parts.store.jobs.size);
  }

  /** The queue may have been full of someone else's batches. */
  grow(): void {
    this.#packer.mostLines = Math.ceil(GROWTH * this.#packer.mostLines);
  }

  /** Returns whether the pass may go on. */
  async #submit({ label, destination, path, headers, sources, lines, numbers, nanos }: Pack): Promise<boolean> {
    const { store, money, checked, listener } = this.#parts;
    const { provider, model, target } = destination;
    const client = this.#clientFor(provider);
    const creation = await client.api.prepare({ label, model, path, lines: sources.splice(0) }, client.send);
    const job: Job = { ...destination, label, size: lines.length, hold: money.holdFor(label, model, nanos) };
    const mark = (status: "submitted" | "new") => {
      for (const line of numbers) checked.index.setStatus(line, status);
    };
    const withdraw = async () => {
      await money.settle(job, NO_COST);
      await store.remove(job);
      mark("new");
      return false;
    };

    await store.add(job, lines);
    mark("submitted");
    if (!(await money.reserve(job))) return withdraw();
    try {
      const { json } = await client.sendOnce({ ...creation, headers: { ...creation.headers, ...headers } });
      job.batchId = client.readStatus(json).id;
    } catch (error) {
      const { isRefusal, status, message } = error as BatchApiError;
      if (isRefusal) await withdraw();
      else listener.notice(inDoubt(job));
      if (status !== TOO_LARGE) throw error;
      this.shrink(job, message);
      return false;
    }
    await store.save(job);
    listener.notice(
      `${target} has taken ${job.size.toLocaleString("en")} ${job.size === 1 ? "line" : "lines"} as ${job.batchId}.`,
    );
    return true;
  }
}
