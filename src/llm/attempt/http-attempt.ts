import { requestIdIn } from "../../apis/index.js";
import { explain } from "../../core/errors.js";
import type { Work } from "../../core/loop/attempt.js";
import { type Interruption, interrupted } from "../../core/loop/outcome.js";
import type { Hold } from "../../store/store.js";
import type { Exchange, HttpHead, Receiver } from "../../transport/transport.js";
import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import type { Clock } from "../../util/clock.js";
import type { CallContext } from "../call-context.js";
import type { Source } from "../delivery/delivery.js";
import type { LlmAttempt, LlmOutcome } from "../outcome.js";
import type { BodyReader, Outlet } from "../response/body-reader.js";
import { answerReader } from "../response/select-reader.js";
import { ErrorReader } from "../response/whole-body.js";
import { countedOf } from "../routing/rate-load.js";
import { classifyFailure } from "./classify-failure.js";
import { networkFailure } from "./network-failure.js";
import { outbound } from "./outbound.js";
import { clear, needsClearance } from "./preflight.js";
import type { TargetRequest } from "./target-requests.js";

/** How long a body may take to end once its meaning is known. Ending by itself keeps its connection fit for reuse. */
const LINGER_MS = 1000;
/** A request that fails after this long was probably being worked on. */
const PROBABLY_RUNNING_MS = 10_000;

/** One HTTP request to one target, as an attempt of the loop. */
export class HttpAttempt implements Work<LlmOutcome>, Receiver, Outlet, AlarmOwner {
  readonly attempt: LlmAttempt;
  readonly #context: CallContext;
  readonly #draft: TargetRequest | undefined;
  #key = "";
  #hold: Hold | undefined;
  #exchange: Exchange | undefined;
  #head: HttpHead | undefined;
  #reader: BodyReader | undefined;
  #linger: Alarm | undefined;
  #committed = false;
  #callerIsBehind = false;

  constructor(attempt: LlmAttempt, context: CallContext) {
    this.attempt = attempt;
    this.#context = context;
    this.#draft = context.drafts?.for(attempt.target);
  }

  get clock(): Clock {
    return this.attempt.clock;
  }

  start(): void {
    if (needsClearance(this.attempt, this.#context)) void this.#sendWhenCleared();
    else this.#send(this.attempt.target.credential as string);
  }

  stop(interruption: Interruption): LlmOutcome {
    const error = { status: 504, code: "timeout", message: explain(interruption) };
    const wasSent = this.#exchange !== undefined;
    const cause = { ...interrupted(interruption), billed: wasSent, refused: !wasSent, error };
    return this.#endEarly(this.#reader?.cut(cause) ?? cause);
  }

  /** The caller has caught up. */
  resume(): void {
    if (!this.#callerIsBehind) return;
    this.#callerIsBehind = false;
    this.attempt.heard();
    this.#exchange?.resume();
  }

  onSent(): void {
    this.attempt.sent();
  }

  onHead(head: HttpHead): void {
    const { target, permit } = this.attempt;
    const readings = (target.api ?? this.#context.request).vendor.limitsIn(head.headers);
    this.#head = head;
    this.#context.parts.gates.answered(target.origin);
    this.attempt.heard();
    this.#reader = this.#readerFor(head);
    if (readings.length > 0) target.gate.limitsRead(permit, readings, this.clock.now());
  }

  onData(chunk: Uint8Array): boolean {
    if (this.attempt.outcome) return true;
    this.attempt.heard();
    const outcome = this.#reader?.data(chunk);
    if (outcome) {
      this.attempt.settle(this.#endEarly(outcome));
      return true;
    }
    if (this.#callerIsBehind) this.attempt.suspendIdle();
    return !this.#callerIsBehind;
  }

  onEnd(): void {
    if (this.#reader && !this.attempt.outcome) this.attempt.settle(this.#complete(this.#reader.end()));
    this.#linger?.clear();
  }

  onError(error: unknown): void {
    const { origin } = this.attempt.target;
    this.#exchange?.abort();
    const hasAnswered = this.#context.parts.gates.hasAnswered(origin);
    const cause = networkFailure(error, origin, this.#head !== undefined, hasAnswered);
    if (!this.attempt.outcome) this.attempt.settle(this.#complete(this.#reader?.cut(cause) ?? cause));
    this.#linger?.clear();
  }

  content(): void {
    const { parts, delivery } = this.#context;
    this.attempt.content();
    if (parts.recover === "buffer" && !this.attempt.outcome) delivery.holdOpen(this.#head as HttpHead, this.#source());
  }

  write(chunk: Uint8Array): void {
    this.#commit();
    this.#context.continuation?.sent(chunk);
    this.#callerIsBehind = !this.#context.delivery.write(chunk);
  }

  closing(): void {
    if (this.#linger) return;
    const now = this.clock.now();
    this.#linger = new Alarm(this);
    this.#linger.set(now + LINGER_MS, now);
  }

  onAlarm(): void {
    this.#exchange?.abort();
    this.attempt.interrupt({ kind: "timeout", timeout: "idle", afterMs: LINGER_MS });
  }

  async #sendWhenCleared(): Promise<void> {
    const cleared = await clear(this.attempt, this.#draft, this.#context);
    this.#hold = cleared?.hold;
    if (cleared && !this.attempt.outcome) this.#send(cleared.key);
    else if (this.#hold) this.#context.billing?.release(this.#hold);
  }

  #send(key: string): void {
    const { request, parts } = this.#context;
    this.#key = key;
    try {
      this.#exchange = parts.transport.exchange(outbound(request, this.attempt.target, this.#draft, key), this);
      this.#exchange.send();
    } catch (error) {
      this.onError(error);
    }
  }

  #source(): Source {
    return { target: this.attempt.target, number: this.#context.attemptCount, dropped: this.#draft?.dropped };
  }

  /** From here on the caller has this attempt's response, and no other can replace it. */
  #commit(): void {
    if (this.#committed) return;
    this.#committed = true;
    this.attempt.content();
    this.#context.committedAttempt = this;
    this.#context.delivery.open(this.#head as HttpHead, this.#source());
  }

  #readerFor(head: HttpHead): BodyReader {
    // Only the caller can follow a redirect by hand, and only one that is in its own terms.
    const isForeignRedirect = head.status >= 300 && this.attempt.target.origin !== this.#context.request.http.origin;
    if (head.status >= 400 || isForeignRedirect) {
      this.closing();
      return new ErrorReader(isForeignRedirect && head.status < 400 ? { ...head, status: 502 } : head);
    }
    if (this.#draft && head.status < 300) return answerReader(this.#context, this.#draft, head, this);
    this.#commit();
    return { data: (chunk) => void this.write(chunk), end: () => ({ verdict: "ok" }), cut: (cause) => cause };
  }

  /** Ends the attempt while its connection is still open. */
  #endEarly(outcome: LlmOutcome): LlmOutcome {
    if (outcome.verdict === "ok") this.closing();
    else {
      this.#linger?.clear();
      this.#exchange?.abort();
    }
    return this.#complete(outcome);
  }

  /** Charges the attempt, and adds to its outcome what the reader could not know. */
  #complete(outcome: LlmOutcome): LlmOutcome {
    const { attempt } = this;
    const { verdict, reply, facts } = outcome;
    const draft = this.#draft;
    const status = this.#head?.status;
    const requestId = this.#head && requestIdIn(this.#head.headers);
    const mayHaveRun = !outcome.refused || this.#exchange?.wasActedOn === true;
    const isSlowFailure =
      verdict !== "ok" && mayHaveRun && this.clock.now() - attempt.permit.startedAt >= PROBABLY_RUNNING_MS;
    const judged = isSlowFailure ? { ...outcome, billed: true } : outcome;
    const bill = draft && this.#context.billing?.settle(attempt.target, draft, judged, this.#hold);
    const used = facts?.usage && draft && countedOf(facts.usage, draft.api.vendor);
    const dropped = draft?.dropped;
    if (verdict === "ok") return { verdict, reply, facts, bill, used, status, requestId, dropped };
    const circumstances = { committed: this.#committed, mayHaveRun, key: this.#key };
    return classifyFailure({ ...judged, bill, status, requestId, dropped }, attempt, circumstances, this.#context);
  }
}
