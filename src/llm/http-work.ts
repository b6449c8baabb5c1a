import { requestIdIn } from "../apis/index.js";
import { Alarm, type AlarmOwner } from "../core/alarm.js";
import type { Attempt, Work } from "../core/attempt.js";
import type { Clock } from "../core/clock.js";
import { explain } from "../core/errors.js";
import { type Interruption, interrupted } from "../core/outcome.js";
import { describeNetworkError, networkFault } from "../transport/network-errors.js";
import { RedirectError } from "../transport/redirects.js";
import type { Exchange, HttpHead, Receiver } from "../transport/transport.js";
import type { BodyReader, Outlet } from "./body-reader.js";
import type { Delivery } from "./delivery.js";
import type { EngineParts } from "./engine.js";
import { outbound } from "./outbound.js";
import type { LlmOutcome } from "./outcome.js";
import type { LlmRequest } from "./request.js";
import type { LlmTarget } from "./router.js";
import { StreamGuard } from "./stream-guard.js";
import { AnswerReader, ErrorReader } from "./whole-body.js";

export type LlmAttempt = Attempt<LlmTarget, LlmOutcome>;

/** A request that fails after this long was probably being worked on. */
const PROBABLY_RUNNING_MS = 10_000;
/** How long a body may take to end once its meaning is known. Ending by itself keeps its connection fit for reuse. */
const LINGER_MS = 1000;
const ACCOUNT_FAULTS = new Set(["bad_key", "no_credit", "daily_quota"]);

/** One HTTP request to one target, as an attempt of the loop. */
export class HttpWork implements Work<LlmOutcome>, Receiver, Outlet, AlarmOwner {
  readonly #attempt: LlmAttempt;
  readonly #request: LlmRequest;
  readonly #delivery: Delivery;
  readonly #parts: EngineParts;
  #exchange: Exchange | undefined;
  #head: HttpHead | undefined;
  #reader: BodyReader | undefined;
  #linger: Alarm | undefined;
  #committed = false;
  #callerIsFull = false;

  constructor(attempt: LlmAttempt, request: LlmRequest, delivery: Delivery, parts: EngineParts) {
    this.#attempt = attempt;
    this.#request = request;
    this.#delivery = delivery;
    this.#parts = parts;
  }

  get clock(): Clock {
    return this.#parts.clock;
  }

  start(): void {
    try {
      this.#exchange = this.#parts.transport.exchange(outbound(this.#request, this.#attempt.target), this);
      this.#exchange.send();
    } catch (error) {
      this.onError(error);
    }
  }

  stop(interruption: Interruption): LlmOutcome {
    const message = explain(interruption);
    const cause = { ...interrupted(interruption), error: { status: 504, code: "timeout", message } };
    const outcome = this.#reader?.cut(cause) ?? cause;
    this.#letGo(outcome);
    return this.#qualify(outcome);
  }

  /** The caller has room again. */
  resume(): void {
    if (!this.#callerIsFull) return;
    this.#callerIsFull = false;
    this.#attempt.heard();
    this.#exchange?.resume();
  }

  onHead(head: HttpHead): void {
    this.#head = head;
    this.#parts.gates.answered(this.#attempt.target.origin);
    this.#attempt.heard();
    this.#reader = this.#readerFor(head);
  }

  onData(chunk: Uint8Array): boolean {
    if (this.#attempt.outcome) return true;
    this.#attempt.heard();
    const outcome = this.#reader?.data(chunk);
    if (outcome) {
      this.#letGo(outcome);
      this.#attempt.settle(this.#qualify(outcome));
      return true;
    }
    if (this.#callerIsFull) this.#attempt.suspendIdle();
    return !this.#callerIsFull;
  }

  onEnd(): void {
    if (this.#reader && !this.#attempt.outcome) this.#attempt.settle(this.#qualify(this.#reader.end()));
    this.#linger?.clear();
  }

  onError(error: unknown): void {
    this.#exchange?.abort();
    const cause = this.#networkFailure(error);
    if (!this.#attempt.outcome) this.#attempt.settle(this.#qualify(this.#reader?.cut(cause) ?? cause));
    this.#linger?.clear();
  }

  content(): void {
    this.#attempt.content();
    if (this.#parts.buffering) this.#delivery.holdOpen(this.#head as HttpHead, this.#attempt);
  }

  write(chunk: Uint8Array): void {
    this.#commit();
    this.#callerIsFull = !this.#delivery.write(chunk);
  }

  closing(): void {
    if (this.#linger) return;
    const now = this.clock.now();
    this.#linger = new Alarm(this);
    this.#linger.set(now + LINGER_MS, now);
  }

  onAlarm(): void {
    this.#exchange?.abort();
    if (!this.#attempt.outcome) this.#attempt.interrupt({ kind: "timeout", timeout: "idle", afterMs: LINGER_MS });
    this.#linger?.clear();
  }

  #commit(): void {
    if (this.#committed) return;
    this.#committed = true;
    this.#delivery.open(this.#head as HttpHead, this.#attempt);
  }

  #readerFor(head: HttpHead): BodyReader {
    const { inference } = this.#request;
    if (head.status >= 400) {
      this.closing();
      return new ErrorReader(head);
    }
    if (!inference || head.status >= 300) return this.#passThrough();
    if (!inference.stream && !head.headers["content-type"]?.startsWith("text/event-stream")) {
      return new AnswerReader(inference.api, head);
    }
    // What is passed on may be more, or less, than what came.
    delete head.headers["content-length"];
    return new StreamGuard(inference.api, inference.body, head, this, this.#parts.buffering);
  }

  #passThrough(): BodyReader {
    this.#attempt.content();
    this.#commit();
    return { data: (chunk) => void this.write(chunk), end: () => ({ verdict: "ok" }), cut: (cause) => cause };
  }

  #letGo(outcome: LlmOutcome): void {
    if (outcome.verdict === "ok") this.closing();
    else {
      this.#linger?.clear();
      this.#exchange?.abort();
    }
  }

  #networkFailure(error: unknown): LlmOutcome {
    const { origin } = this.#attempt.target;
    const fault = networkFault(error);
    const neverSent = !this.#head && (fault === "unreachable" || fault === "untrusted");
    const reason = neverSent ? "unreachable" : "connection_lost";
    const what = neverSent ? `Could not reach ${origin}` : `The connection to ${origin} failed`;
    return {
      verdict: "transient",
      reason,
      refused: neverSent,
      billed: this.#head !== undefined,
      // An error that is not the network's, from a stubbed `fetch` perhaps, is as likely to be a mistake as a typo is.
      unknownAddress: !this.#head && fault !== "connection_lost" && !this.#parts.gates.hasAnswered(origin),
      final: fault === "untrusted" || error instanceof RedirectError ? "target" : undefined,
      error: { status: 502, code: reason, message: `${what}: ${describeNetworkError(error)}` },
    };
  }

  /** Adds what the response alone cannot say: whose key it was, and whether the request may go out again. */
  #qualify(outcome: LlmOutcome): LlmOutcome {
    const status = this.#head?.status;
    const requestId = this.#head && requestIdIn(this.#head.headers);
    if (outcome.verdict === "ok")
      return { verdict: "ok", reply: outcome.reply, facts: outcome.facts, status, requestId };
    const mayHaveRun = !outcome.refused || this.#exchange?.wasActedOn === true;
    const tookMs = this.clock.now() - this.#attempt.trial.startedAt;
    return {
      ...outcome,
      status,
      requestId,
      verdict: this.#verdictOn(outcome),
      billed: outcome.billed || (mayHaveRun && tookMs >= PROBABLY_RUNNING_MS),
      final: this.#committed || !this.#request.mayResend(mayHaveRun) ? "call" : outcome.final,
    };
  }

  #verdictOn({ verdict, reason = "" }: LlmOutcome): LlmOutcome["verdict"] {
    const { stop, isCustomers } = this.#attempt.target;
    // A key that may not list files, say, is still good for inference.
    if (verdict === "unusable" && !this.#request.inference) return "caller";
    if (isCustomers && ACCOUNT_FAULTS.has(reason)) return "caller";
    return reason === "bad_request" && verdict === "caller" && stop?.params ? "unfit" : verdict;
  }
}
