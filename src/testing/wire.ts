import type { Answer } from "./answer.js";
import type { Issuer } from "./issuer.js";
import type { ErrorName, ReceivedRequest, Usage } from "./types.js";
import type { Rejection } from "./validation.js";

/** What the endpoints of one vendor share: how it takes a key and how it says no. */
export interface Vendor {
  keyOf(request: ReceivedRequest): string | undefined;
  requestIdHeader?: string;
  failure(name: ErrorName, details: FailureDetails): Failure;
  rejection(rejection: Rejection, requestId: string): Failure;
  limits: LimitRules;
}

/** How a vendor counts a request against its rate limits, and reports on them. */
export interface LimitRules {
  /** `combined` is what a limit on `tokens` needs to have in hand. */
  count(request: ReceivedRequest, usage: Usage): { input: number; output: number; combined: number };
  /** Whether output is then charged to `tokens` as well. */
  addsOutput?: boolean;
  headers(states: readonly LimitState[]): Record<string, string>;
  roundWait(ms: number): number;
}

export type LimitUnit = "requests" | "tokens" | "inputTokens" | "outputTokens";

export interface LimitState {
  readonly unit: LimitUnit;
  readonly perMinute: number;
  readonly remaining: number;
  /** Until the bucket is full. */
  readonly resetMs: number;
}

export interface FailureDetails {
  model: string;
  requestId: string;
  retryAfterMs?: number;
}

export interface Failure {
  status: number;
  headers?: Record<string, string>;
  body: { error: Record<string, unknown> };
}

export interface Endpoint {
  api: ReceivedRequest["api"];
  vendor: Vendor;
  /** Throws a `Rejection` where the real API would refuse the request. */
  validate(request: ReceivedRequest, issuer: Issuer): void;
  body(answer: Answer): object;
  stream?: StreamFormat;
}

export interface StreamFormat {
  events(answer: Answer): Iterable<StreamEvent>;
  /** How the API reports a failure once its stream has begun, with `sent` events gone before. */
  failure(failure: Failure, answer: Answer, sent: number): string;
}

export interface StreamEvent {
  text: string;
  /** Whether it carries some of the answer, and so counts when a fault is placed. */
  isContent: boolean;
}

export const framing = (text: string): StreamEvent => ({ text, isContent: false });
export const content = (text: string): StreamEvent => ({ text, isContent: true });

export const dataEvent = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;
export const namedEvent = (type: string, fields?: object): string =>
  `event: ${type}\n${dataEvent({ type, ...fields })}`;

export function headerOf(request: ReceivedRequest, name: string): string | undefined {
  return request.headers[name]?.toString();
}

export function bearerOf(request: ReceivedRequest): string | undefined {
  return request.headers.authorization?.match(/^Bearer +(.+)$/i)?.[1];
}

export function queryOf(request: ReceivedRequest, name: string): string | undefined {
  return new URLSearchParams(request.path.split("?")[1]).get(name) ?? undefined;
}
