import type { BatchResult, BatchStatus } from "../../apis/batch/batch-api.js";
import { judgeError, wireApiAt } from "../../apis/index.js";
import { NO_USAGE } from "../../apis/usage.js";
import type { WireApi } from "../../apis/wire-api.js";
import { messageOf } from "../../core/errors.js";
import { firstCallOnly, withModel } from "../../llm/attempt/translate-answer.js";
import { toUsd } from "../../spend/unit-prices.js";
import type { JsonObject } from "../../util/json.js";
import { type LineResult, unsentResult } from "../output/result.js";
import type { RunParts } from "../run/run.js";
import { BatchApiError, type BatchClient } from "./client.js";
import { type JobCost, type JobMoney, NO_COST } from "./job-money.js";
import { type Job, type JobLine, lineOf } from "./job-store.js";

/** How many batches a line may fail in before it is left for the next run. */
const MOST_TRIES = 3;
const NOT_RUN = { status: 504, code: "expired", message: "Its batch ended before it was run." };

type Response = NonNullable<BatchResult["response"]>;
type Reading = Pick<LineResult, "status" | "body" | "error"> & { readonly isFinal: boolean };

/** Files the results of batches that have ended. Doing so again, after a kill or a broken download, files none twice. */
export class Collector {
  readonly #parts: RunParts;
  readonly #money: JobMoney;
  /** By line. */
  readonly #failures: Uint8Array;

  constructor(parts: RunParts, money: JobMoney) {
    this.#parts = parts;
    this.#money = money;
    this.#failures = new Uint8Array(parts.checked.index.lastLine + 1);
  }

  /** Returns what the whole batch cost, or `undefined` if a result could not be written. */
  async collect(job: Job, lines: readonly JobLine[], batch: BatchStatus, client: BatchClient) {
    const { checked, writer, progress } = this.#parts;
    const { provider } = client;
    const api = provider.host.apis(job.model).find(({ name }) => name === job.api) as WireApi;
    const asked = wireApiAt(job.askedPath, "", {}, true) as WireApi;
    const seen = new Set<JobLine>();
    let total = NO_COST;

    for await (const { id, response } of client.results(batch)) {
      const saved = lines[Number(id?.slice(job.label.length + 1))];
      if (!saved || seen.has(saved)) continue;
      seen.add(saved);
      if (!response) continue;
      const isAnswer = response.status === 200 && !api.errorIn(response.body);
      const facts = isAnswer ? api.facts(response.body) : undefined;
      const nanos = facts ? this.#money.costOf(provider, api, job.model, facts) : 0;
      const { usage = NO_USAGE } = facts ?? {};
      if (facts) total = withAnswer(total, nanos, usage, job);

      const line = lineOf(saved, checked.index);
      if (line ? checked.index.status(line) !== "submitted" : !isAnswer) continue;
      const { isFinal, ...reading } = isAnswer
        ? readAnswer(response, saved, job, api, asked)
        : readError(response, asked, client);
      const attempts = (this.#failures[line ?? 0] ?? 0) + 1;
      if (!isAnswer && !isFinal && attempts < MOST_TRIES) continue;
      const [lineId, fingerprint, maxTokens] = saved;
      const costUsd = nanos === null ? null : toUsd(nanos);
      const { target } = job;
      const { requestId } = response;
      const result = {
        id: lineId,
        line: line ?? 0,
        fingerprint,
        maxTokens,
        target,
        requestId,
        attempts,
        usage,
        costUsd,
        ...reading,
      };
      const kind = !line ? "unwanted" : !reading.error ? "answer" : isFinal ? "refusal" : "failure";
      if (!(await writer[kind](result))) return undefined;
      progress.spend(costUsd);
    }
    if (batch.resultPaths.length > 0 && seen.size < batch.finishedLines)
      throw new BatchApiError(`Only ${seen.size} of its ${batch.finishedLines} results arrived.`);
    await writer.sync();
    return total;
  }

  /** Makes the lines of a job that have no result due again. If that `isTheirTry`, some may have had their last. */
  release(lines: readonly JobLine[], isTheirTry: boolean): void {
    const { checked, writer } = this.#parts;
    for (const saved of lines) {
      const line = lineOf(saved, checked.index);
      if (!line || checked.index.status(line) !== "submitted") continue;
      const failures = (this.#failures[line] ?? 0) + Number(isTheirTry);
      this.#failures[line] = failures;
      checked.index.setStatus(line, "new");
      if (failures >= MOST_TRIES) writer.failure(unsentResult({ id: saved[0], line }, saved[1], NOT_RUN));
    }
  }
}

/** An answer whose cost is unknown is charged its share of what was reserved. */
function withAnswer(total: JobCost, nanos: number | null, usage: LineResult["usage"], { hold, size }: Job): JobCost {
  const amount = nanos ?? (hold.nanos > 0 ? Math.ceil(hold.nanos / size) : null);
  return {
    nanos: amount === null || total.nanos === null ? null : total.nanos + amount,
    estimated: total.estimated || (nanos === null && amount !== null),
    inputTokens: total.inputTokens + usage.inputTokens,
    outputTokens: total.outputTokens + usage.outputTokens,
    calls: total.calls + 1,
  };
}

/** In the API that the line asked in. */
function readAnswer(
  { body }: Response,
  [, , , request = {}]: JobLine,
  job: Job,
  api: WireApi,
  asked: WireApi,
): Reading {
  const reading = (answer: JsonObject) => ({ status: 200, body: JSON.stringify(answer), error: null, isFinal: false });
  try {
    const events = api.codec?.readAnswer(body).map((event) => withModel(event, job.model));
    if (api === asked || !events || !asked.codec) return reading(body);
    const isSerial =
      events.filter(({ type }) => type === "toolCall").length > 1 &&
      !asked.codec.readRequest(request, {}).parallelCalls;
    return reading(asked.codec.writeAnswer(isSerial ? events.filter(firstCallOnly()) : events, request));
  } catch (error) {
    // In its own API, an answer need not be one that a codec can carry. It must only have come to an end.
    if (api === asked && api.facts(body).stopReason) return reading(body);
    return { ...reading(body), error: { code: "untranslatable", message: messageOf(error) } };
  }
}

function readError({ status: given, body }: Response, asked: WireApi, client: BatchClient): Reading {
  const { verdict, reason: code, status, message: words } = judgeError(given === 200 ? undefined : given, {}, body);
  const error = { code, message: client.redact(words) };
  const isFinal = verdict === "caller" || verdict === "unfit";
  return { status, body: JSON.stringify(asked.vendor.errorBody({ status, ...error })), error, isFinal };
}
