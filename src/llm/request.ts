import { type Signature, signatureIn } from "../apis/bedrock/signer.js";
import { isFree } from "../apis/billing/free-paths.js";
import { CREDENTIAL_HEADERS, KEY_PARAMETER, sdkHints } from "../apis/headers.js";
import { onlyReads, vendorOf, wireApiAt } from "../apis/index.js";
import { withoutBearer } from "../apis/secrets.js";
import type { Intent, Vendor, WireApi } from "../apis/wire-api.js";
import type { CallConfig } from "../config/schema.js";
import { type HttpRequest, isStreamBody } from "../transport/transport.js";
import { decode } from "../util/bytes.js";
import { isObject, type JsonObject, parseJson } from "../util/json.js";
import { type Controls, takeControls } from "./controls.js";

/** A request to one of the wire APIs. */
export interface Inference extends Intent {
  readonly api: WireApi;
  readonly body: JsonObject;
  /** The text that `body` was parsed from. */
  readonly source: string;
}

const READING_METHODS = new Set(["GET", "HEAD", "OPTIONS"]);

/** A caller's request, and what we can tell about it. */
export class LlmRequest {
  /** The id of its call. */
  readonly id = crypto.randomUUID();
  readonly http: HttpRequest;
  readonly pathname: string;
  /** With its question mark, or empty. */
  readonly query: string;
  readonly controls: Controls;
  /** Absent for a request that passes through unread. */
  readonly inference: Inference | undefined;
  /** Present if the caller signed the request. */
  readonly signature: Signature | undefined;
  /** The caller's key or token, or the access key that it signed with, or empty. */
  readonly credential: string;
  readonly sdk: ReturnType<typeof sdkHints>;
  /** The settings of the client that made it, where that has any of its own. */
  client: CallConfig | undefined;
  /** Stands for the gateway's key that it came with, which is no longer in its headers. */
  gatewayKey: string | undefined;

  /** Takes over `http`, and removes the control headers from it. A door that has parsed the body passes it on. */
  constructor(http: HttpRequest, parsed?: JsonObject) {
    const queryStart = http.path.indexOf("?");
    this.http = http;
    this.pathname = queryStart < 0 ? http.path : http.path.slice(0, queryStart);
    this.query = queryStart < 0 ? "" : http.path.slice(queryStart);
    this.signature = signatureIn(http.headers);
    this.controls = takeControls(http.headers, this.signature?.signedHeaders);
    this.inference = this.#readInference(parsed);
    this.credential = this.signature?.accessKeyId ?? this.#readCredential();
    this.sdk = sdkHints(http.headers);
  }

  /** It came by a door with no origin of its own, so only its model says where it is going. */
  get routesByModel(): boolean {
    return this.http.origin === "";
  }

  /** Only what is known to be free is not. */
  get mayCost(): boolean {
    return this.inference ? !this.inference.api.isFree : !isFree(this.http.method, this.pathname);
  }

  get vendor(): Vendor {
    return this.inference?.api.vendor ?? vendorOf(this.http.headers);
  }

  /** Whether it may be sent again, given whether the last attempt may have been run. */
  mayResend(mayHaveRun: boolean): boolean {
    if (isStreamBody(this.http.body)) return false;
    if (!mayHaveRun) return true;
    if (this.inference) return !this.inference.api.hasSideEffects(this.inference.body);
    return READING_METHODS.has(this.http.method) || onlyReads(this.pathname);
  }

  #readInference(parsed: JsonObject | undefined): Inference | undefined {
    const { method, headers, body: sent } = this.http;
    const api = method === "POST" ? wireApiAt(this.pathname, this.query, headers, this.routesByModel) : undefined;
    const source = api && (sent instanceof Uint8Array ? decode(sent) : sent);
    if (!api || typeof source !== "string") return undefined;
    const body = parsed ?? parseJson(source);
    const intent = isObject(body) && api.intent(this.pathname, body);
    return intent
      ? { api, body, source, model: intent.model, stream: intent.stream, pathStart: intent.pathStart }
      : undefined;
  }

  #readCredential(): string {
    for (const name of CREDENTIAL_HEADERS) {
      const value = this.http.headers[name];
      if (value) return withoutBearer(value);
    }
    return (this.query && new URLSearchParams(this.query).get(KEY_PARAMETER)) || "";
  }
}
