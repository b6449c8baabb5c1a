import type { LimitReading, Load } from "../core/pacing/load.js";
import type { JsonObject } from "../util/json.js";
import type { ErrorDialect, HeaderMap } from "./failure.js";
import type { Framing } from "./framing.js";
import type { AnswerInspector, Codec } from "./neutral/codec.js";
import type { StoredState } from "./state/stored-state.js";
import type { Usage } from "./usage.js";

/** What bears on an answer's price, beyond its `Usage`. Token counts here are parts of those there. */
export interface Billing {
  /** Absent for the standard one. */
  readonly tier?: string | undefined;
  /** A factor on the price of tokens. */
  readonly surcharge?: number | undefined;
  readonly webSearches?: number;
  readonly longCacheWriteTokens?: number;
  readonly audioInputTokens?: number;
  readonly audioOutputTokens?: number;
  readonly imageOutputTokens?: number;
  readonly imageInputTokens?: number;
  /** For a model that is sold by the hour. */
  readonly audioSeconds?: number | undefined;
  /** The part of `audioInputTokens` that was read from a cache. */
  readonly cachedAudioTokens?: number;
  /** What other models did for this answer, such as an advisor. It is no part of the answer's `Usage`. */
  readonly otherModels?: readonly { readonly model: string; readonly usage: Usage }[] | undefined;
  /** What the host says that it charged. */
  readonly chargedUsd?: number | undefined;
  /** A tool ran whose fee we do not count. */
  readonly hasOtherFees?: boolean;
}

/** What a request says about how much it may use. */
export interface Demand extends Pick<Billing, "tier" | "surcharge"> {
  /** For each choice. Absent where the request sets none. */
  readonly outputCap: number | undefined;
  /** What this API calls that. */
  readonly capName: string;
  /** The part of the cap that it sets aside for thinking. */
  readonly thinkingTokens?: number;
  readonly choices: number;
  /** The most that this model counts for one image. */
  readonly imageTokens: number;
  /** Closing its connection does not stop it. */
  readonly runsInBackground?: boolean;
  /** It asks for an answer in audio. */
  readonly wantsAudio?: boolean;
}

/** As the caller set them. */
export interface RequestParameters {
  readonly maxTokens: number | undefined;
  readonly temperature: number | undefined;
  readonly topP: number | undefined;
}

/** What a provider has said about its answer. */
export interface AnswerFacts {
  readonly id: string | undefined;
  readonly usage: Usage | undefined;
  readonly model: string | undefined;
  /** In the API's own words. */
  readonly stopReason: string | undefined;
  readonly billing: Billing;
  /** The provider is still at work, out of our sight. */
  readonly goesOn?: boolean;
}

/**
 * What one stream event means.
 * - `quiet`: an opening event, a ping or bookkeeping. It commits nobody to this answer.
 * - `content`: part of the answer.
 * - `usage`: nothing but the usage that was asked for.
 * - `last`: nothing follows.
 * - `error`: the provider reports a failure.
 * - `malformed`: not an event of this API.
 */
export type EventKind = "quiet" | "content" | "usage" | "last" | "error" | "malformed";

/** Follows one answer's stream. */
export interface StreamReader {
  /** `data` is the event's parsed JSON, or the raw text where that is not JSON. */
  read(data: unknown, name: string | undefined): EventKind;
  /** The API's proof of a whole answer has arrived. */
  readonly complete: boolean;
  facts(): AnswerFacts;
  /** The model ended its turn of its own accord, and no event that was `quiet` held any answer. */
  readonly endedTurn?: boolean;
  /** Once there has been content, an event that this matches need not be read. It captures the text. See `plain-deltas.ts`. */
  readonly plainDelta?: RegExp | undefined;
  /** Likewise, but it matches only the answer's own text, which may then be translated unread. */
  readonly plainText?: RegExp | undefined;
}

/** An error in no API's shape yet. */
export interface PlainError {
  readonly status: number;
  readonly code: string;
  readonly message: string;
}

/** What the wire APIs of one vendor share. */
export interface Vendor {
  /** The predefined provider that is the vendor itself. */
  readonly provider: string;
  /** The price catalogue's name for the vendor. */
  readonly priceList: string;
  /** OpenTelemetry's name for it. */
  readonly otelName: string;
  readonly errors: ErrorDialect;
  /** How it counts tokens against a rate limit. */
  readonly counting: Load["counting"];
  /** Tokens read from a cache count against no limit. */
  readonly exemptsCacheReads?: boolean;
  /** What a response's headers say about the rate limits. */
  limitsIn(headers: HeaderMap): LimitReading[];
  /** The headers that its own clients send it, beyond those that may follow a call anywhere. */
  readonly clientHeader: RegExp;
  /** Whether a request to some other path is meant for this vendor. */
  recognises(headers: HeaderMap): boolean;
  /** Whether a POST to this other path only reads. */
  onlyReads(path: string): boolean;
  /** Whether a path at a gateway is plainly this vendor's, served or not. */
  ownsPath?(pathname: string): boolean;
  /** Why a JSON object that was posted to a served path makes no call, where that is not for want of a model. */
  whatIsMissing?(pathname: string): string | undefined;
  errorBody(error: PlainError): JsonObject;
  modelEntry(id: string): JsonObject;
  modelList(ids: readonly string[]): JsonObject;
}

/** What a request to a wire API asks for. */
export interface Intent {
  readonly model: string;
  readonly stream: boolean;
  /** Where the API's own part of the path begins; what precedes it belongs to the base URL. */
  readonly pathStart: number;
}

/** A request on its way to a model, which may not be the one that it names. */
export interface OutgoingRequest {
  readonly model: string;
  readonly stream: boolean;
  readonly body: JsonObject;
  readonly headers: HeaderMap;
  /** The path that the caller used, or empty if that was in another API. */
  readonly callerPath: string;
  /** An id for its conversation, where the caller has named one. */
  readonly conversation?: string | undefined;
}

/** A path under a base URL, and what must change in a request that goes there. `null` removes. */
export interface Address {
  readonly path: string;
  readonly patch: JsonObject;
  readonly headers?: Readonly<Record<string, string | null>>;
  readonly query?: Readonly<Record<string, string | null>>;
}

/** How to learn the facts of an answer, whole or streamed. */
export interface FactReaders {
  facts(answer: JsonObject, headers?: HeaderMap): AnswerFacts;
  readStream(request: JsonObject): StreamReader;
}

/** How to tell a real answer from one that only has the shape of one. */
export interface Wholeness {
  /** An unstreamed answer has the API's proof that it is whole, as a stream must. */
  isWhole(answer: JsonObject): boolean;
  /** The model ended its turn of its own accord, having said nothing. */
  isEmpty?(answer: JsonObject): boolean;
  /** The request ends with a user's own words. After a tool's result or the model's own, silence is an answer. */
  asks?(request: JsonObject): boolean;
}

/** Where a stream reports usage only on request. */
export interface UsageRequest {
  isMade(body: JsonObject): boolean;
  /** Merge patches. */
  readonly make: JsonObject;
  readonly drop: JsonObject;
  /** Whether the text of a refusal may be about it. */
  mayHaveCaused(refusal: string): boolean;
}

/** All that is known about one wire API. */
export interface WireApi extends FactReaders {
  readonly name: string;
  /** OpenTelemetry's name for what its model does. */
  readonly operation: "chat" | "generate_content" | "embeddings";
  readonly vendor: Vendor;
  readonly framing: Framing;
  /** Absent where requests and answers have no equal in other APIs, as with embeddings. */
  readonly codec?: Codec | undefined;
  /** Reads its answers for their checks, where there is no codec to do so. */
  readonly inspector?: AnswerInspector;
  /** Answers from different models cannot stand in for each other. */
  readonly modelBound?: boolean;
  /** Removes the headers that a client sends for the model that it named, and that another may refuse. */
  readonly withoutModelHeaders?: Readonly<Record<string, null>>;
  /** It runs no model, so it costs nothing and has rate limits of its own. */
  readonly isFree?: boolean;
  /** For an API that counts tokens: its answer, with this count. */
  countAnswer?(tokens: number): JsonObject;

  /** Whether a POST belongs to this API, by its address alone. */
  serves(path: string, query: string, headers: HeaderMap): boolean;
  /** For a path at which a gateway serves this API, the same path as `serves` knows it. */
  servedPath?(pathname: string): string | undefined;
  /** `undefined` for a request that is best passed through unread. */
  intent(path: string, body: JsonObject): Intent | undefined;
  /** False where this model would refuse the call in this API, and take it in another of its vendor's. */
  suits?(model: string, call: { readonly api: WireApi; readonly model: string; readonly body: JsonObject }): boolean;
  /** Where a request goes at the vendor's own host. */
  address(outgoing: OutgoingRequest): Address;
  /** The provider may run tools for this request, and bill for them and for what they read. */
  usesServerTools(body: JsonObject): boolean;
  /** The provider acts on this request beyond answering it, so running it twice may do harm. */
  hasSideEffects(body: JsonObject): boolean;
  /** The request refers to something stored in one account, which no other could find. */
  usesStoredState(body: JsonObject): boolean;
  /** Absent where no call leaves anything for a later one. */
  readonly storedState?: StoredState;
  /** Another account could answer the request, but without something that it asks for, such as a guardrail. */
  isBoundToAccount?(headers: HeaderMap, body: JsonObject): boolean;
  /** For a request that continues stored state, the error that makes an SDK send the whole history in its place. */
  replayRequest?(body: JsonObject): Omit<PlainError, "message"> | undefined;
  demand(body: JsonObject, model: string): Demand;
  /** The merge patch that gives a request this output cap. Absent where it cannot be given one. */
  capAt?(tokens: number, body: JsonObject, model: string): JsonObject;
  parameters(body: JsonObject): RequestParameters;
  /** The dearest write to the prompt cache that a request may cause. */
  cacheWrite(body: JsonObject): "none" | "short" | "long";
  readonly usageRequest?: UsageRequest;
  /** Absent where any object is an answer. */
  readonly wholeness?: Wholeness | undefined;

  /** The error that a 200's body or a stream event holds, as this API's error body. */
  errorIn(body: unknown): unknown;
  /** What keeps this caller's stream alive, where the framing's own way would not do. */
  keepAlive?(headers: HeaderMap): Uint8Array | undefined;
  /** An error body as this API's stream event, framing included. */
  errorEvent(body: JsonObject): string | Uint8Array;
}

/** Whether two APIs have the same bodies and events, though perhaps at other addresses and in other frames. */
export function sharesBodies(a: WireApi | undefined, b: WireApi | undefined): boolean {
  return a === b || (a?.codec !== undefined && a.codec === b?.codec);
}

/** Absent where no model writes the answers for a reader, as with embeddings. */
export const inspectorOf = ({ codec, inspector }: WireApi): AnswerInspector | undefined => codec ?? inspector;
