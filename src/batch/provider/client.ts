import { PassThrough, type Readable } from "node:stream";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { BatchApi, BatchCall, BatchStatus, Send } from "../../apis/batch/batch-api.js";
import { batchApiFor } from "../../apis/batch/batch-apis.js";
import type { HeaderMap } from "../../apis/failure.js";
import { judgeError } from "../../apis/index.js";
import { secretsAmong, withoutSecrets } from "../../apis/secrets.js";
import { messageOf } from "../../core/errors.js";
import type { Provider } from "../../llm/routing/providers.js";
import type { HttpHead, Transport } from "../../transport/transport.js";
import { fields, isObject, type JsonObject, parseJson } from "../../util/json.js";
import { splitLines } from "../lines.js";

const TRIES = 3;
const RETRY_MS = 250;
const SILENCE_MS = 60_000;
/** The slowest upload that is waited for. */
const BYTES_PER_MS = 30;

/** A call to a batch API that did not succeed. */
export class BatchApiError extends Error {
  override readonly name = "BatchApiError";
  /** It may succeed later. */
  isPassing = true;
  /** It certainly had no effect. */
  isRefusal = false;
  reason = "outage";
  status: number | undefined;
  retryAfterMs = 0;
}

export const batchApiOf = ({ config, name, basePath }: Provider) => batchApiFor(config.api ?? name, basePath);

/** Calls one provider's batch API. It throws `BatchApiError`. */
export class BatchClient {
  readonly api: BatchApi;
  readonly provider: Provider;
  readonly #transport: Transport;
  readonly #signal: AbortSignal;
  readonly #headers: Readonly<Record<string, string>>;
  readonly #secrets: readonly string[];

  /** It cuts off a call that only reads. */
  constructor(provider: Provider, api: BatchApi, transport: Transport, signal: AbortSignal) {
    const key = typeof provider.apiKey === "string" ? provider.apiKey : provider.environmentKey;
    this.api = api;
    this.provider = provider;
    this.#transport = transport;
    this.#signal = signal;
    this.#headers = { ...api.headers, ...(key && provider.host.authorize(key, false)), ...provider.headers };
    this.#secrets = secretsAmong([key ?? "", ...Object.values(provider.headers)]);
  }

  readonly send: Send = async (call) => {
    for (let tries = 1; ; tries++) {
      try {
        return await this.sendOnce(call);
      } catch (error) {
        const { isPassing, retryAfterMs } = error as BatchApiError;
        if (!isPassing || this.#signal.aborted || retryAfterMs > tries * RETRY_MS || tries === TRIES) throw error;
        await sleep(tries * RETRY_MS);
      }
    }
  };

  async sendOnce(call: BatchCall): Promise<{ headers: HeaderMap; json: JsonObject }> {
    const { head, body } = await this.#open(call);
    // The start of an upload may have no body in its reply.
    const json = parseJson((await readText(body)) || (call.method === "POST" ? "{}" : ""));
    if (!isObject(json)) throw new BatchApiError("Its reply is cut short, or is not JSON.");
    return { headers: head.headers, json };
  }

  async status(id: string): Promise<BatchStatus> {
    return this.readStatus((await this.send({ method: "GET", path: this.api.statusPath(id) })).json);
  }

  readStatus(json: JsonObject): BatchStatus {
    const status = this.api.readStatus(json);
    if (!status.id) throw new BatchApiError("Its reply names no batch.");
    return status;
  }

  /** Newest first, as far back as `since`. */
  async *list(since: number): AsyncGenerator<BatchStatus> {
    let cursor: string | undefined;
    do {
      const page = this.api.readPage((await this.send({ method: "GET", path: this.api.listPath(cursor) })).json);
      // Were this taken for an empty list, a batch that exists would be submitted again.
      if (!Array.isArray(page.batches)) throw new BatchApiError("Its reply is no list of batches.");
      const batches = page.batches.map((batch) => this.readStatus(fields(batch)));
      yield* batches.filter(({ createdAt }) => !(createdAt < since));
      // A page may be empty and still not be the last.
      cursor = batches.length > 0 && batches.every(({ createdAt }) => createdAt < since) ? undefined : page.cursor;
    } while (cursor);
  }

  /** The lines of a batch's results, as they arrive. */
  async *results({ resultPaths }: BatchStatus) {
    for (const path of resultPaths) {
      for await (const { bytes } of splitLines((await this.#open({ method: "GET", path })).body)) {
        const line = parseJson(String(bytes));
        if (isObject(line)) yield this.api.readResult(line);
        else if (String(bytes).trim()) throw new BatchApiError("Its results are cut short, or are not JSON.");
      }
    }
  }

  redact(text: string): string {
    return withoutSecrets(text, this.#secrets);
  }

  async #open(call: BatchCall): Promise<{ head: HttpHead; body: Readable }> {
    const { head, body } = await this.#exchange(call);
    if (head.status < 300) return { head, body };
    const source = this.redact(await readText(body));
    const {
      verdict,
      reason,
      message,
      retryAfterMs = 0,
    } = judgeError(head.status, head.headers, parseJson(source) ?? source);
    const { status } = head;
    const isPassing = verdict === "transient" || verdict === "throttled";
    // Any other 5xx, and a timeout, may come from a proxy that has passed the call on.
    const isRefusal = status === 529 || (status < 500 && status !== 408 && status !== 499);
    const error = new BatchApiError(message || `It answered ${status}.`);
    throw Object.assign(error, { isPassing, isRefusal, reason, status, retryAfterMs });
  }

  #exchange({ method, path, headers, body: sent }: BatchCall): Promise<{ head: HttpHead; body: Readable }> {
    const { origin } = this.provider;
    const request = { method, origin, path, headers: { ...headers, ...this.#headers }, body: sent, init: undefined };
    return new Promise((resolve, reject) => {
      const body = new PassThrough();
      const fail = (cause: unknown) => {
        const error = new BatchApiError(`${origin} could not be read: ${this.redact(messageOf(cause))}`, { cause });
        error.isRefusal = ["ECONNREFUSED", "ENOTFOUND"].includes(String(fields(cause).code));
        body.destroy(error);
      };
      const silence = setTimeout(fail, SILENCE_MS + (sent?.length ?? 0) / BYTES_PER_MS, "it has gone silent");
      const onAbort = () => fail("the run has stopped");
      if (method === "GET") this.#signal.addEventListener("abort", onAbort);
      let hasEnded = false;
      const exchange = this.#transport.exchange(request, {
        onHead: (head) => resolve({ head, body }),
        onData: (chunk) => silence.refresh() && body.write(chunk),
        onEnd() {
          hasEnded = true;
          body.end();
        },
        onError: fail,
      });
      body.on("drain", () => exchange.resume());
      body.on("error", reject);
      body.on("close", () => {
        clearTimeout(silence);
        this.#signal.removeEventListener("abort", onAbort);
        if (!hasEnded) exchange.abort();
      });
      exchange.send();
    });
  }
}
