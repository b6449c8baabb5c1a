import type { Engine } from "../llm/engine.js";
import type { AppendLog } from "./append-log.js";
import type { Input } from "./input.js";
import { Judge } from "./judge.js";
import { LineCall } from "./line-call.js";
import type { Listener, Progress } from "./progress.js";
import { formatBadLine, formatResult, type LineResult } from "./result.js";
import type { Standing } from "./roster.js";
import type { Survey } from "./survey.js";
import type { Window } from "./window.js";

const REQUEUE_MS = 250;

/** Why a run ended with lines still to do. */
export interface EarlyEnd {
  /** `interrupted`, `outage`, `cannot_read`, `cannot_write`, or the reason of a fatal failure, such as `bad_key`. */
  readonly code: string;
  readonly message: string;
}

export interface RunParts {
  readonly engine: Engine;
  readonly input: Input;
  readonly survey: Survey;
  readonly out: AppendLog;
  readonly failed: AppendLog;
  readonly window: Window;
  readonly progress: Progress;
  readonly listener: Listener;
}

/** Feeds the lines that are still to do to the engine, and files what comes back. */
export class Run {
  readonly #parts: RunParts;
  readonly #judge: Judge;
  #stop: EarlyEnd | undefined;

  constructor(parts: RunParts) {
    this.#parts = parts;
    this.#judge = new Judge(parts.engine, parts.survey.hasOneModel);
  }

  get inFlight(): number {
    return [...this.#parts.window.calls].filter((call) => call.isInFlight).length;
  }

  async finish(): Promise<EarlyEnd | undefined> {
    const { input, window, failed } = this.#parts;
    const hasDeferred = failed.size > 0;
    try {
      await this.#fileBadLines();
      await this.#feed("new");
      if (hasDeferred) await this.#feed("deferred");
    } catch (error) {
      this.stop({ code: "cannot_read", message: `${input.path} cannot be read: ${(error as Error).message}` });
    }
    while (window.calls.size > 0) await window.vacancy();
    return this.#stop;
  }

  /** Sends nothing more, and lets what is in flight finish. */
  stop(stop: EarlyEnd): void {
    if (this.#stop) return;
    this.#stop = stop;
    this.#cancelWaiting();
    // A failed attempt is not tried again.
    this.#parts.engine.events.on("attempt", ({ verdict }) => {
      if (verdict !== "ok") queueMicrotask(() => this.#cancelWaiting());
    });
  }

  /** After `stop`, gives up what is in flight as well. */
  abandon(): void {
    for (const call of this.#parts.window.calls) call.cancel();
  }

  #cancelWaiting(): void {
    for (const call of this.#parts.window.calls) if (!call.isInFlight) call.cancel();
  }

  async #fileBadLines(): Promise<void> {
    const { input, survey, failed } = this.#parts;
    if (survey.badLines === 0) return;
    for await (const entry of input.entries((line) => survey.roster.standing(line) === "none"))
      this.#write(failed, formatBadLine(survey.faultOf(entry)));
  }

  async #feed(standing: Standing): Promise<void> {
    const { engine, input, survey, window } = this.#parts;
    const { roster } = survey;
    for await (const entry of input.entries((line) => roster.standing(line) === standing)) {
      while (window.isFull && !this.#stop) await window.vacancy();
      if (this.#stop) return;
      const { line } = entry;
      if ("problem" in entry || entry.fingerprint !== roster.fingerprint(line) || roster.lineOf(entry.id) !== line)
        throw new Error(`line ${line} has changed since the run began.`);
      const call = new LineCall(entry, this.#ended);
      window.add(call);
      this.#judge.starting(call);
      call.start(engine);
    }
  }

  readonly #ended = (call: LineCall): void => {
    const { engine, window, progress } = this.#parts;
    const { outcome } = call.record;
    const ruling = outcome === "failed" ? this.#judge.rule(call) : outcome;
    if (ruling === "requeue" && !this.#stop) {
      call.startAfter(Math.max(REQUEUE_MS, call.retryAfterMs), engine);
      return;
    }
    window.remove(call);
    progress.spend(call.costUsd);
    if (ruling === "aborted" || ruling === "requeue") return;

    const result = call.takeResult();
    const { code = "", message = "" } = result.error ?? {};
    if (ruling === "ok") this.#judge.answered(call);
    if (ruling === "ok" || ruling === "refused") this.#file(result, ruling === "ok" ? "answered" : "refused");
    // A line that was never sent, or that met the fault that has stopped the run, is simply still to do.
    else if (ruling === "failed" || (call.attempts > 0 && !(ruling === "fatal" && this.#stop)))
      this.#file(result, "failed");

    if (ruling === "fatal") this.stop({ code, message: `${result.target}: ${message}` });
    if (ruling === "outage" && (call.attempts === 0 || this.#hasUntriedLines()))
      this.stop({
        code: "outage",
        message: `${result.target} has kept failing for longer than the retries: ${message}`,
      });
  };

  /** Once every line has been tried, stopping would spare none. */
  #hasUntriedLines(): boolean {
    const { progress, window } = this.#parts;
    return progress.remaining > window.calls.size || [...window.calls].some((call) => call.isUntried);
  }

  #file(result: LineResult, count: "answered" | "refused" | "failed"): void {
    const { out, failed, survey, progress, listener } = this.#parts;
    if (!this.#write(count === "failed" ? failed : out, formatResult(result))) return;
    survey.roster.mark(result.line, "settled");
    progress[count]++;
    if (result.error) listener.lineFailed(result.line, `${result.error.code}: ${result.error.message}`);
  }

  #write(log: AppendLog, line: string): boolean {
    try {
      log.append(line);
      return true;
    } catch (error) {
      this.stop({ code: "cannot_write", message: `${log.path} cannot be written: ${(error as Error).message}` });
      return false;
    }
  }
}
