import type { JsonObject } from "../../util/json.js";
import type { HeaderMap } from "../failure.js";

/** A request to the provider's origin. Whoever sends it adds the key. */
export interface BatchCall {
  readonly method: "GET" | "POST";
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
}

/** Makes a call that is safe to repeat. */
export type Send = (call: BatchCall) => Promise<{ readonly headers: HeaderMap; readonly json: JsonObject }>;

export interface NewBatch {
  /** Our name for it, by which it is found again if the reply to its creation is lost. */
  readonly label: string;
  readonly model: string;
  /** Where each of its requests would go if it were live, under the base URL. */
  readonly path: string;
  /** Each from `BatchApi.line`. */
  readonly lines: readonly string[];
}

export interface BatchStatus {
  readonly id: string;
  /** Absent where the API keeps none. */
  readonly label: string | undefined;
  /** Epoch milliseconds. */
  readonly createdAt: number;
  readonly lines: number;
  readonly finishedLines: number;
  readonly hasEnded: boolean;
  /** Files of JSON Lines. A line that is in none of them was not run. */
  readonly resultPaths: readonly string[];
  /** Why the batch failed as a whole. `queue_full` passes once other batches end, and `passing` by itself. */
  readonly failure?: { readonly kind: "queue_full" | "passing" | "lasting"; readonly message: string } | undefined;
}

export interface BatchResult {
  readonly id: string | undefined;
  /** Absent for a line that expired or was cancelled before it ran. */
  readonly response?: { readonly status: number; readonly requestId?: string | undefined; readonly body: JsonObject };
}

/** One provider's batch API, at one base URL. */
export interface BatchApi {
  readonly mostLines: number;
  /** Whether `BatchStatus.label` is kept. If not, only the ids of its results show whose a batch is. */
  readonly hasLabels: boolean;
  /** Sent with every call. */
  readonly headers: Readonly<Record<string, string>>;
  /** `request` is JSON on one line. */
  line(id: string, path: string, request: string): string;
  /** Uploads what must be, which costs nothing, and gives the call that creates the batch. That one must not be repeated. */
  prepare(batch: NewBatch, send: Send): Promise<BatchCall>;
  statusPath(id: string): string;
  cancelPath(id: string): string;
  readStatus(json: JsonObject): BatchStatus;
  /** Newest first. */
  listPath(cursor: string | undefined): string;
  readPage(json: JsonObject): { readonly batches: unknown; readonly cursor: string | undefined };
  readResult(line: JsonObject): BatchResult;
}

/** What all three charge for a batch, as a share of the live price. */
export const BATCH_PRICE_SHARE = 0.5;

/** The lines between `head` and `tail`, as bytes, without ever making one long text of them. */
export function joinLines(head: string, lines: readonly string[], separator: string, tail: string): Uint8Array {
  const pieces = [head, ...lines.flatMap((line, index) => (index === 0 ? line : [separator, line])), tail];
  const bytes = Buffer.allocUnsafe(pieces.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0));
  pieces.reduce((offset, piece) => offset + bytes.write(piece, offset), 0);
  return bytes;
}

export const postJson = (path: string, body: object | Uint8Array, headers = {}): BatchCall => ({
  method: "POST",
  path,
  headers: { "content-type": "application/json", ...headers },
  body: body instanceof Uint8Array ? body : JSON.stringify(body),
});
