import type { PlainError } from "../../apis/wire-api.js";
import { unpriced } from "../../llm/billing/money-errors.js";
import { formatUsd } from "../../spend/budgets.js";
import type { Nanos } from "../../store/store.js";
import type { Entry } from "../input/entry.js";
import { lineRequest } from "../input/input.js";
import { unsentResult } from "../output/result.js";
import type { RunParts } from "../run/run.js";
import { type BatchRequest, batchRequest } from "./batch-request.js";
import type { JobMoney } from "./job-money.js";
import type { Destination, JobLine } from "./job-store.js";

/** Well under every provider's limit, since a batch is held in memory while it is sent. A longer line goes alone. */
const MOST_BYTES = 24 * 1024 * 1024;

/** The lines of one batch that is yet to be submitted. */
export interface Pack {
  readonly label: string;
  readonly destination: Destination;
  readonly path: string;
  readonly headers: Readonly<Record<string, string>> | undefined;
  /** As the provider takes them, as the job keeps them, and by their numbers in the input. */
  readonly sources: string[];
  readonly lines: JobLine[];
  readonly numbers: number[];
  bytes: number;
  /** The most that they can cost. */
  nanos: Nanos;
}

/** Sorts the lines that are due into batches, one target and API to each, for as long as the budgets have room. */
export class Packer {
  /** Lowered when a provider finds a batch too large. */
  mostLines = Infinity;
  /** Why the last pass left lines behind, if it did. */
  obstacle: Pick<PlainError, "code" | "message"> | undefined;
  readonly #parts: RunParts;
  readonly #money: JobMoney;

  constructor(parts: RunParts, money: JobMoney) {
    this.#parts = parts;
    this.#money = money;
  }

  async *packs(): AsyncGenerator<Pack> {
    const { engine, input, checked, writer } = this.#parts;
    const { index } = checked;
    const budget = await this.#money.tightest();
    const open = new Map<string, Pack>();
    let left = budget?.left ?? Infinity;
    let bytes = 0;
    this.obstacle = undefined;

    for await (const entry of input.entries(index, (line) => index.isDue(line))) {
      const request = batchRequest(engine, lineRequest(entry.path, entry.body()));
      if ("error" in request) {
        if (request.error.code === "no_key") this.obstacle = request.error;
        if (this.obstacle) break;
        writer.failure(unsentResult(entry, index.fingerprint(entry.line), request.error));
        continue;
      }
      const nanos = this.#money.most(request.entry.provider, request.worded);
      if (budget && nanos === null) this.obstacle = unpriced(request.worded.model, undefined);
      else if (budget && nanos !== null && nanos > left) {
        const message = `The budget "${budget.name}" has ${formatUsd(left)} left, and line ${entry.line} could cost ${formatUsd(nanos)}.`;
        this.obstacle = { code: "budget_exceeded", message };
      }
      if (this.obstacle) break;

      const key = JSON.stringify([request.entry.name, request.path, entry.path, request.worded.headers]);
      const pack = open.get(key) ?? emptyPack(entry, request);
      open.set(key, pack);
      left -= nanos ?? 0;
      bytes += this.#add(pack, entry, request, nanos ?? 0);
      const isFull = pack.lines.length >= Math.min(this.mostLines, request.batchApi.mostLines);
      if (!isFull && bytes < MOST_BYTES) continue;
      const [readyKey, ready] = isFull ? [key, pack] : [...open].reduce((a, b) => (b[1].bytes > a[1].bytes ? b : a));
      open.delete(readyKey);
      bytes -= ready.bytes;
      yield ready;
    }
    yield* open.values();
  }

  /** Returns how many bytes that took. */
  #add(pack: Pack, entry: Entry, { batchApi, path, source, worded }: BatchRequest, nanos: Nanos): number {
    const { checked, maxTokens } = this.#parts;
    const line = batchApi.line(`${pack.label}-${pack.lines.length}`, path, source);
    const saved = [
      entry.id,
      checked.index.fingerprint(entry.line),
      (entry.takesMaxTokens && maxTokens) || null,
    ] as const;
    const isTranslatedBody = !entry.prompt && !entry.path.endsWith(path) && worded.isReworded;
    const bytes = Buffer.byteLength(line);
    pack.sources.push(line);
    pack.lines.push(isTranslatedBody ? [...saved, entry.body().parsed] : saved);
    pack.numbers.push(entry.line);
    pack.bytes += bytes;
    pack.nanos += nanos;
    return bytes;
  }
}

function emptyPack({ path: askedPath }: Entry, { entry, worded, path }: BatchRequest): Pack {
  const { name: target, provider, model } = entry;
  return {
    label: `stormjib-${crypto.randomUUID().slice(-12)}`,
    destination: { target, provider: provider.name, model, api: worded.api.name, askedPath },
    path,
    headers: worded.headers,
    sources: [],
    lines: [],
    numbers: [],
    bytes: 0,
    nanos: 0,
  };
}
