import type { Engine } from "../../llm/engine.js";
import type { CheckedInput } from "../input/check-input.js";
import type { Input } from "../input/input.js";
import type { LineStatus } from "../input/line-index.js";
import { LineCall } from "../line-call.js";
import type { AppendLog } from "../output/append-log.js";
import { formatBadLine, formatResult, type LineResult } from "../output/result.js";
import type { Listener, Progress } from "../progress.js";
import { FailureClassifier } from "./failure-classifier.js";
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
  readonly checked: CheckedInput;
  readonly out: AppendLog;
  readonly failed: AppendLog;
  readonly window: Window;
  readonly progress: Progress;
  readonly listener: Listener;
}

/** Sends the remaining lines through the engine, and writes their results. */
export class Run {
  readonly #parts: RunParts;
  readonly #classifier: FailureClassifier;
  #earlyEnd: EarlyEnd | undefined;

  constructor(parts: RunParts) {
    this.#parts = parts;
    this.#classifier = new FailureClassifier(parts.engine, parts.checked.hasOneModel);
  }

  get inFlight(): number {
    return [...this.#parts.window.calls].filter((call) => call.isInFlight).length;
  }

  async finish(): Promise<EarlyEnd | undefined> {
    const { input, window, failed } = this.#parts;
    const hasDeferred = failed.size > 0;
    try {
      await this.#writeBadLines();
      await this.#sendLines("new");
      if (hasDeferred) await this.#sendLines("deferred");
    } catch (error) {
      this.stop({ code: "cannot_read", message: `${input.path} cannot be read: ${(error as Error).message}` });
    }
    while (window.calls.size > 0) await window.nextRemoval();
    return this.#earlyEnd;
  }

  /** Sends nothing more, and lets what is in flight finish. */
  stop(earlyEnd: EarlyEnd): void {
    if (this.#earlyEnd) return;
    this.#earlyEnd = earlyEnd;
    this.#cancelWaiting();
    // A failed attempt is not tried again.
    this.#parts.engine.events.on("attempt", ({ verdict }) => {
      if (verdict !== "ok") queueMicrotask(() => this.#cancelWaiting());
    });
  }

  /** After `stop`, cancels the calls in flight too. */
  abandon(): void {
    for (const call of this.#parts.window.calls) call.cancel();
  }

  #cancelWaiting(): void {
    for (const call of this.#parts.window.calls) if (!call.isInFlight) call.cancel();
  }

  async #writeBadLines(): Promise<void> {
    const { input, checked, failed } = this.#parts;
    if (checked.badLines === 0) return;
    for await (const entry of input.entries((line) => checked.index.status(line) === "none"))
      this.#write(failed, formatBadLine(checked.badLineOf(entry)));
  }

  async #sendLines(status: LineStatus): Promise<void> {
    const { engine, input, checked, window } = this.#parts;
    const { index } = checked;
    for await (const entry of input.entries((line) => index.status(line) === status)) {
      while (window.isFull && !this.#earlyEnd) await window.nextRemoval();
      if (this.#earlyEnd) return;
      const { line } = entry;
      if ("problem" in entry || entry.fingerprint !== index.fingerprint(line) || index.lineOf(entry.id) !== line)
        throw new Error(`line ${line} has changed since the run began.`);
      const call = new LineCall(entry, this.#onLineEnd);
      window.add(call);
      this.#classifier.starting(call);
      call.start(engine);
    }
  }

  readonly #onLineEnd = (call: LineCall): void => {
    const { engine, window, progress } = this.#parts;
    const { outcome } = call.record;
    const kind = outcome === "failed" ? this.#classifier.classify(call) : outcome;
    if (kind === "requeue" && !this.#earlyEnd) {
      call.startAfter(Math.max(REQUEUE_MS, call.retryAfterMs), engine);
      return;
    }
    window.remove(call);
    progress.spend(call.costUsd);
    if (kind === "aborted" || kind === "requeue") return;

    const result = call.takeResult();
    const { code = "", message = "" } = result.error ?? {};
    if (kind === "ok") this.#classifier.answered(call);
    if (kind === "ok" || kind === "refused") this.#writeResult(result, kind === "ok" ? "answered" : "refused");
    // A line that was never sent, or that hit the fault that stopped the run, is left for the next run.
    else if (kind === "failed" || (call.attempts > 0 && !(kind === "fatal" && this.#earlyEnd)))
      this.#writeResult(result, "failed");

    if (kind === "fatal") this.stop({ code, message: `${result.target}: ${message}` });
    if (kind === "outage" && (call.attempts === 0 || this.#hasUntriedLines()))
      this.stop({
        code: "outage",
        message: `${result.target} has kept failing for longer than the retries: ${message}`,
      });
  };

  /** Once every line has been tried, stopping early saves nothing. */
  #hasUntriedLines(): boolean {
    const { progress, window } = this.#parts;
    return progress.remaining > window.calls.size || [...window.calls].some((call) => call.isUntried);
  }

  #writeResult(result: LineResult, count: "answered" | "refused" | "failed"): void {
    const { out, failed, checked, progress, listener } = this.#parts;
    if (!this.#write(count === "failed" ? failed : out, formatResult(result))) return;
    checked.index.setStatus(result.line, "done");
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
