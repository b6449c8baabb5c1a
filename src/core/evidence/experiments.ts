import type { Attempt } from "../loop/attempt.js";
import type { Candidate } from "../loop/candidate.js";
import { lookAgainAt } from "../loop/look-again.js";
import type { Outcome } from "../loop/outcome.js";
import { REASONS } from "../reasons.js";
import type { RetrySettings } from "../settings.js";
import type { Target } from "../target.js";
import type { AnswerKind, Symptom } from "./history.js";
import { Observation } from "./observation.js";
import { Rivals } from "./rivals.js";

export interface ExperimentTerms {
  readonly kind: AnswerKind;
  /** How long the caller or its SDK will wait for one try. */
  readonly timeLimitMs: number;
  /** False where the call must not be repeated. Its target's history still learns from it. */
  readonly allowsRivals: boolean;
}

/** What a call should do about its attempts: start a rival, or look again at a time, which may be `Infinity`. */
export type Advice<T extends Target> = { readonly rival: Candidate<T>; readonly symptom: Symptom } | number;

/** An attempt that has a rival, and what the budget paid for that. */
interface Trial<T extends Target> {
  readonly subject: Observation<T>;
  readonly rival: Candidate<T>;
  readonly cost: number;
}

/** One call's part in finding out whether a target is ill: when its attempt gets a rival, and what that then shows. */
export class Experiments<T extends Target> {
  readonly #terms: ExperimentTerms;
  readonly #candidates: readonly Candidate<T>[];
  readonly #retry: RetrySettings;
  readonly #observations: Observation<T>[] = [];
  readonly #rivals: Rivals<T>;
  #trial: Trial<T> | undefined;

  constructor(terms: ExperimentTerms, candidates: readonly Candidate<T>[], retry: RetrySettings) {
    this.#terms = terms;
    this.#candidates = candidates;
    this.#retry = retry;
    this.#rivals = new Rivals(candidates, this.#observations, retry.maxAttempts);
  }

  started(attempt: Attempt<T>, now: number): void {
    const { kind, timeLimitMs, allowsRivals } = this.#terms;
    const { evidence, history } = this.#observe(attempt, kind, timeLimitMs);
    if (attempt.isHedge) return;
    if (attempt.number === 1) evidence.budget.earn(sizeOf(attempt));
    if (kind === "whole" || !allowsRivals) return;
    // A stream that has delivered content keeps its attempt, so a trial of pace must hold its content back.
    const { slow } = history.departures;
    const isProbe = evidence.symptom === "slow" || evidence.symptom === "silent";
    const isSuspect = slow.isRecent && slow.isSurge && (evidence.budget.allowsOne || evidence.budget.pending > 0);
    attempt.isHeld = (isProbe || isSuspect) && this.#rivals.hasWellOther(now);
  }

  /** For a call with attempts running. */
  review(now: number): Advice<T> {
    if (!this.#terms.allowsRivals) return Infinity;
    const running = this.#observations.filter(({ attempt }) => !attempt.outcome);
    const lookAt = running.reduce((at, each) => Math.min(at, each.attempt.outcome ? at : each.look(now)), Infinity);
    const [subject] = running;
    if (!subject?.symptom || running.some(({ symptom, attempt }) => !symptom || attempt.contentAt !== undefined))
      return lookAt;
    const isUntested = running.every(({ evidence }) => evidence === subject.evidence);
    if (subject.symptom === "silent" && isUntested && !this.#rivals.hasWellOther(now)) subject.unanswered(now);
    const rival = running.length < this.#retry.maxBilled ? this.#rivals.for(subject, now) : undefined;
    if (rival && this.#begin(subject, rival, now)) return { rival, symptom: subject.symptom };
    const mayYetGetOne = subject.metIllness || subject.evidence.budget.pending > 0;
    if (subject.symptom === "slow" && !(mayYetGetOne && this.#rivals.hasWellOther(now))) subject.attempt.release();
    return subject.attempt.contentAt === undefined ? Math.min(lookAt, lookAgainAt(subject.startedAt, now)) : lookAt;
  }

  /** For a call whose attempt was refused as a bad request: `target` or `caller` once it is known who is at fault. */
  reviewRefusal(now: number): Advice<T> | "target" | "caller" {
    const subject = this.#observations.findLast(({ attempt }) => !attempt.isHedge);
    if (subject?.symptom !== "refusing") return "caller";
    // A backup or fellow pool member that refuses much, or has never answered, is no judge of a request that its first
    // choice may yet answer.
    const [first] = this.#candidates;
    const isUnproven =
      subject.history.departures.refusing.isSurge || subject.attempt.target.gate.answeredAt === -Infinity;
    const isDoubtful = subject.attempt.candidate !== first && isUnproven;
    if (isDoubtful && first?.standing !== "ruledOut") return "target";
    if (!this.#rivals.hasWellOther(now)) return "caller";
    if (subject.evidence.symptom === "refusing") return "target";
    const isSuspect = subject.history.departures.refusing.isUnbroken;
    const hadRival = subject !== this.#observations.at(-1);
    if (!isSuspect || hadRival || subject.attempt.target.gate.gotThroughAt(now) > subject.startedAt) return "caller";
    const rival = this.#rivals.for(subject, now);
    if (rival && this.#begin(subject, rival, now)) return { rival, symptom: "refusing" };
    return subject.evidence.budget.pending > 0 ? lookAgainAt(subject.startedAt, now) : "caller";
  }

  /** The attempt has won. Any others have yet to be stopped. */
  answering(attempt: Attempt<T>, now: number): void {
    const winner = this.#of(attempt);
    winner.learnWait(now);
    // A request that was reworded moves on when it is refused, which is an experiment for nothing.
    for (const earlier of this.#observations) {
      const isSuspect = earlier.attempt.outcome?.verdict === "unfit" && earlier.history.departures.refusing.isUnbroken;
      if (isSuspect && earlier.symptom === "refusing" && earlier.isBlamedBy(winner, now))
        earlier.proven("refusing", now);
    }
    // A pace is known only at the end.
    if (this.#trial?.subject.symptom !== "slow") this.#judge(winner, now);
  }

  ended(attempt: Attempt<T>, outcome: Outcome, now: number): void {
    const observation = this.#of(attempt);
    const isRival = attempt.isHedge && attempt.candidate === this.#trial?.rival;
    if (outcome.verdict === "ok") {
      observation.learnAnswer(outcome.used?.outputTokens, now);
      this.#judge(observation, now);
      this.#accepted(observation, now);
      return;
    }
    if (REASONS[outcome.reason].isRejection) observation.rejected(now);
    const isRefused = outcome.reason === "bad_request" && !outcome.amended && outcome.final !== "call";
    if (isRefused && this.#terms.allowsRivals && !attempt.isHedge) observation.depart("refusing", now);
    else if (outcome.reason === "lost_race" && observation.symptom === "silent") observation.learnWait(now);
    if (observation.symptom) observation.evidence.probeFailed();
    // A rival that was turned away cost nothing, and showed nothing.
    const wasTurnedAway = !outcome.billed && (outcome.verdict === "transient" || outcome.verdict === "throttled");
    if (isRival && observation !== this.#trial?.subject) this.close(wasTurnedAway ? 1 : 0);
  }

  /** Ends any trial. `refund` is the share of its cost to give back, or if negative, to take again. */
  close(refund: number): void {
    if (!this.#trial) return;
    const { subject, cost } = this.#trial;
    this.#trial = undefined;
    subject.evidence.budget.pending--;
    subject.evidence.budget.adjust(refund * cost);
  }

  #observe(attempt: Attempt<T>, kind: AnswerKind, timeLimitMs: number): Observation<T> {
    const observation = new Observation(attempt, kind, timeLimitMs / 2);
    this.#observations.push(observation);
    return observation;
  }

  #of(attempt: Attempt<T>): Observation<T> {
    return this.#observations[attempt.number - 1] as Observation<T>;
  }

  /** An answer that passes shows that those which other targets gave to the same request need not have been bad. */
  #accepted(winner: Observation<T>, now: number): void {
    winner.evidence.accepted(winner.startedAt, now);
    for (const other of this.#observations) {
      if (other.symptom === "rejected" && other.evidence !== winner.evidence) other.proven("rejected", now);
    }
  }

  /** Where the work has changed and the target has not, the experiment costs double, so the next comes later. */
  #judge(winner: Observation<T>, now: number): void {
    const subject = this.#trial?.subject;
    if (!subject?.symptom) return;
    const isProof = winner !== subject && subject.isBlamedBy(winner, now);
    const rivalHadItsTime = now - (this.#observations.at(-1) as Observation<T>).startedAt > subject.history.usualMs;
    this.close(!isProof && rivalHadItsTime ? -1 : 0);
    if (isProof) subject.proven(subject.symptom, now);
  }

  /** Begins a trial, if the subject deserves one and it can be paid for. */
  #begin(subject: Observation<T>, rival: Candidate<T>, now: number): boolean {
    const { attempt, evidence } = subject;
    const latest = this.#observations.at(-1) as Observation<T>;
    const { provenAt } = attempt.target.gate;
    // The SDK alone would never have been stuck at a backup, so past its timeout the call is owed another try.
    const isOwed = attempt.movedBecause && now - latest.startedAt >= this.#terms.timeLimitMs;
    const isElsewhere = rival !== attempt.candidate;
    const isProbe = isElsewhere && !rival.target.gate.isWell(now);
    const isFree = isOwed || isProbe || (subject.metIllness && (isElsewhere || provenAt > latest.startedAt));
    if (!isFree && !(evidence.budget.allowsOne && this.#isWorthPaying(subject, now))) return false;
    this.close(0);
    // A stream that begins just after its rival was sent may still crawl, and the experiment is paid for either way.
    attempt.isHeld ||= this.#terms.kind === "stream" && attempt.outputAt === undefined;
    evidence.budget.pending++;
    this.#trial = { subject, rival, cost: isFree ? 0 : evidence.budget.take(sizeOf(attempt)) };
    return true;
  }

  #isWorthPaying({ attempt, history, evidence, symptom, startedAt }: Observation<T>, now: number): boolean {
    const waitedMs = now - (this.#observations.at(-1) as Observation<T>).startedAt;
    if (symptom !== "silent" || waitedMs >= this.#terms.timeLimitMs / 2) return true;
    if (history.departures.silent.isSurge) return true;
    // With no history, only a stream that has not even been opened is odd by itself.
    const isUnopened = this.#terms.kind === "stream" && history.waitMs.count === 0 && !attempt.isHeard;
    // A straggler among calls that are answered must not use up what an outage would need.
    const isStraggler = attempt.target.gate.provenAt > startedAt || evidence.budget.pending > 0;
    return (isUnopened || waitedMs >= history.overdueMs) && (!isStraggler || evidence.budget.isFull);
  }
}

const sizeOf = ({ target }: Attempt) => target.load?.inputTokens ?? 0;
