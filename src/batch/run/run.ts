import type { Engine } from "../../llm/engine.js";
import type { CheckedInput } from "../input/check-input.js";
import type { Input } from "../input/input.js";
import type { ResultWriter } from "../output/result-writer.js";
import type { Progress } from "../progress.js";
import type { EarlyEnd, Stop } from "../stop.js";
import { FailureClassifier } from "./failure-classifier.js";
import { LineCall } from "./line-call.js";
import { chooseProbes } from "./probes.js";
import type { Window } from "./window.js";

const REQUEUE_MS = 250;
/** Once a probe has been served, the others get this long to be sent, and then no more tries. */
const PROBE_GRACE_MS = 1000;

export interface RunParts {
  readonly engine: Engine;
  readonly input: Input;
  readonly checked: CheckedInput;
  readonly writer: ResultWriter;
  readonly progress: Progress;
  readonly stop: Stop;
  /** The cap of prompts that set none. */
  readonly maxTokens: number | undefined;
}

/** Sends the remaining lines through the engine, and writes their results. */
export class Run {
  readonly #parts: RunParts;
  readonly #window: Window;
  readonly #classifier: FailureClassifier;
  /** Lines keep failing, and it is not yet known whether they or the provider are at fault. */
  #suspectedOutage: EarlyEnd | undefined;
  /** While probing, is told of each line that has had a final result. */
  #onServed: ((line: number) => void) | undefined;
  #hasEverHalted = false;

  constructor(parts: RunParts, window: Window) {
    this.#parts = parts;
    this.#window = window;
    this.#classifier = new FailureClassifier(parts.engine, parts.checked.hasOneModel);
    parts.stop.signal.addEventListener("abort", () => this.#halt());
  }

  get inFlight(): number {
    return [...this.#window.calls].filter((call) => call.isInFlight).length;
  }

  /** Lines that failed in an earlier run go last. */
  async finish(): Promise<void> {
    const { index } = this.#parts.checked;
    for (const status of ["new", "deferred"] as const)
      if (index.has(status)) await this.#feed((line) => index.status(line) === status);
    await this.#window.emptied();
    if (this.#suspectedOutage) await this.#getPastFailures(this.#suspectedOutage);
  }

  /** After a stop, cancels the calls in flight too. */
  abandon(): void {
    for (const call of this.#window.calls) call.cancel();
  }

  get #isHalted(): boolean {
    return (this.#parts.stop.reason ?? this.#suspectedOutage) !== undefined;
  }

  /** Tries lines from further on, and goes on from the first that is served, for as long as any is. */
  async #getPastFailures(outage: EarlyEnd): Promise<void> {
    const { checked, stop } = this.#parts;
    const { index } = checked;
    for (let probes = chooseProbes(index); probes.size > 0 && !stop.reason; probes = chooseProbes(index)) {
      const first = await this.#probe(probes, outage);
      if (first === Infinity) return stop.request(outage);
      await this.#send((line) => line > first && index.isDue(line));
    }
  }

  /** Returns the first of the lines that is served. */
  async #probe(lines: ReadonlySet<number>, outage: EarlyEnd): Promise<number> {
    let first = Infinity;
    let grace: NodeJS.Timeout | undefined;
    this.#onServed = (line) => {
      first = Math.min(first, line);
      grace ??= setTimeout(() => this.#suspect(outage), PROBE_GRACE_MS);
    };
    await this.#send((line) => lines.has(line));
    clearTimeout(grace);
    this.#onServed = undefined;
    return first;
  }

  #suspect(outage: EarlyEnd): void {
    this.#suspectedOutage = outage;
    this.#halt();
  }

  async #send(wants: (line: number) => boolean): Promise<void> {
    this.#suspectedOutage = undefined;
    await this.#feed(wants);
    await this.#window.emptied();
  }

  async #feed(wants: (line: number) => boolean): Promise<void> {
    const { engine, input, checked, stop, maxTokens } = this.#parts;
    const { index } = checked;
    try {
      for await (const entry of input.entries(index, wants)) {
        while (this.#window.isFull && !this.#isHalted) await this.#window.nextRemoval();
        if (this.#isHalted) return;
        const call = new LineCall(entry, index.fingerprint(entry.line), maxTokens, this.#onLineEnd);
        this.#window.add(call);
        this.#classifier.starting(call);
        call.start(engine);
      }
    } catch (error) {
      stop.request({ code: "cannot_read", message: `${input.path} cannot be read: ${(error as Error).message}` });
    }
  }

  /** Lets what is in flight finish, but does not try a failed attempt again. */
  #halt(): void {
    const cancelWaiting = () => {
      if (this.#isHalted) for (const call of this.#window.calls) if (!call.isInFlight) call.cancel();
    };
    cancelWaiting();
    if (this.#hasEverHalted) return;
    this.#hasEverHalted = true;
    this.#parts.engine.events.on("attempt", ({ verdict }) => {
      if (verdict !== "ok") queueMicrotask(cancelWaiting);
    });
  }

  readonly #onLineEnd = (call: LineCall): void => {
    const { engine, writer, progress, stop } = this.#parts;
    const { outcome } = call.record;
    const kind = outcome === "failed" ? this.#classifier.classify(call) : outcome;
    if (kind === "requeue" && !this.#isHalted) {
      call.startAfter(Math.max(REQUEUE_MS, call.retryAfterMs), engine);
      return;
    }
    this.#window.remove(call);
    progress.spend(call.costUsd);
    if (kind === "aborted" || kind === "requeue") return;

    const result = call.takeResult();
    const { code = "", message = "" } = result.error ?? {};
    if (kind === "ok" || kind === "refused") this.#onServed?.(result.line);
    if (kind === "ok") {
      this.#classifier.answered(call);
      writer.answer(result);
    } else if (kind === "refused") writer.refusal(result);
    // A line that was never sent, or that hit the fault that stopped the run, is left for later.
    else if (kind === "failed" || (call.attempts > 0 && !(kind === "fatal" && stop.reason))) writer.failure(result);

    if (kind === "fatal") stop.request({ code, message: `${result.target}: ${message}` });
    if (kind !== "outage" || this.#onServed || this.#isHalted) return;
    if (call.attempts > 0 && !this.#hasUntriedLines()) return;
    this.#suspect({
      code: kind,
      message: `${result.target} has kept failing for longer than the retries: ${message}`,
    });
  };

  /** Once every line has been tried, stopping early saves nothing. */
  #hasUntriedLines(): boolean {
    const { calls } = this.#window;
    return this.#parts.progress.remaining > calls.size || [...calls].some((call) => call.isUntried);
  }
}
