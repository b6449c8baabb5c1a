import type { Issuer } from "../issuer.js";
import type { BatchOptions, RawReply, ReceivedRequest } from "../types.js";
import { isRecord, reject } from "../validation.js";
import { queryOf, type Vendor } from "../wire.js";
import { type BatchLine, Job, type RunLine } from "./job.js";

/** One request of a batch API. `id` is what its path captured. */
export interface Route {
  readonly method: string;
  readonly path: RegExp;
  serve(account: Account, request: ReceivedRequest, id: string): RawReply;
}

export interface BatchApi {
  readonly vendor: Vendor;
  readonly routes: readonly Route[];
}

/** The batches and files that the provider keeps. */
export class Account {
  readonly jobs: Job[] = [];
  readonly files = new Map<string, Buffer>();
  readonly options: BatchOptions;
  readonly issuer: Issuer;
  readonly #run: RunLine;

  constructor(options: BatchOptions, issuer: Issuer, run: RunLine) {
    this.options = options;
    this.issuer = issuer;
    this.#run = run;
  }

  create(vendor: Job["vendor"], prefix: string, lines: readonly BatchLine[], details: Job["details"] = {}): Job {
    const job = new Job({ id: this.issuer.id(prefix), vendor, details }, lines, this.options, this.#run);
    this.jobs.push(job);
    return job;
  }

  job(id: string): Job {
    return this.jobs.find((job) => job.id === id) ?? reject(`No batch found with id '${id}'.`, { status: 404 });
  }

  file(id: string): Buffer {
    return this.files.get(id) ?? reject(`No such file: ${id}`, { status: 404 });
  }

  /** Newest first. `sizeName` and `afterName` are the API's query parameters. */
  page(vendor: Job["vendor"], request: ReceivedRequest, sizeName: string, afterName: string) {
    const all = this.jobs.filter((job) => job.vendor === vendor).reverse();
    const start = all.findIndex(({ id }) => id === queryOf(request, afterName)) + 1;
    const end = start + Number(queryOf(request, sizeName) ?? 20);
    return { jobs: all.slice(start, end), hasMore: end < all.length };
  }

  /** What is wrong with a batch's size or ids, if anything. */
  flawIn(lines: readonly BatchLine[], mostLines: number): string | undefined {
    const { maxRequests = mostLines } = this.options;
    if (lines.length === 0) return "A batch must have at least one request.";
    if (lines.length > maxRequests) return `A batch may have at most ${maxRequests} requests.`;
    return new Set(lines.map(({ id }) => id)).size < lines.length ? "Each request must have its own id." : undefined;
  }
}

export const jsonLines = (values: readonly object[]): string =>
  values.map((value) => `${JSON.stringify(value)}\n`).join("");

export function objectsIn(file: Buffer): Record<string, unknown>[] {
  const lines = String(file).split("\n");
  return lines
    .filter((line) => line.trim())
    .map((line) => {
      try {
        return recordOf(JSON.parse(line));
      } catch {
        return reject("The file is not in the JSON Lines format.");
      }
    });
}

export const recordOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});
