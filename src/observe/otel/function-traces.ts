import { isStormjibError } from "../../core/errors.js";
import type { AttemptSummary, CallSummary } from "../../core/loop/records.js";
import { attemptAttributes, errorTypeOf } from "./conventions.js";
import { LiveSpan } from "./live-span.js";
import { type Labels, metric } from "./metrics/instruments.js";
import { LabelValues, OTHER } from "./metrics/labels.js";
import { Metered } from "./metrics/meter.js";
import { harmlessly } from "./sdk.js";

const names = new LabelValues();
const metered = new Metered((instruments) => ({
  runs: instruments.counter(metric("stormjib.policy.runs", "{run}", "Runs of a policy, by outcome.")),
  attempts: instruments.counter(metric("stormjib.policy.attempts", "{attempt}", "A policy's attempts, by verdict.")),
  strategies: instruments.counter(metric("stormjib.strategy.runs", "{run}", "Runs of a strategy, by outcome.")),
}));

function count(counter: "runs" | "attempts" | "strategies", labels: Labels): void {
  harmlessly(() => metered.join()?.[counter](1, labels));
}

/** One run of a policy: a span, with a child for each attempt. */
export class RunTrace {
  readonly #policy: string;
  readonly #span: LiveSpan;
  #attempt: LiveSpan | undefined;

  constructor(policy: string) {
    this.#policy = names.admit(policy, "configured");
    this.#span = new LiveSpan(`run ${policy}`);
  }

  /** Starts an attempt's span, and returns the function to run in place of `fn`. */
  attempt<Context>(fn: (context: Context) => unknown): (context: Context) => unknown {
    this.#attempt = new LiveSpan("attempt", this.#span);
    return this.#attempt.around(fn);
  }

  attemptEnded(attempt: AttemptSummary, number: number): void {
    const { verdict, reason } = attempt;
    this.#attempt?.end(attemptAttributes(attempt, number));
    count("attempts", { "stormjib.policy": this.#policy, "stormjib.verdict": verdict, "error.type": reason });
  }

  end(outcome: CallSummary["outcome"], reason: string | undefined, attempts: number): void {
    const labels = {
      "stormjib.policy": this.#policy,
      "stormjib.outcome": outcome,
      "error.type": errorTypeOf({ outcome, reason }),
    };
    this.#span.end({ ...labels, "stormjib.attempts": attempts });
    count("runs", labels);
  }
}

/** One `fallback()`: a span, with a child for each strategy that is tried. */
export class LadderTrace {
  readonly #span = new LiveSpan("fallback");
  #step: { readonly name: string; readonly span: LiveSpan } | undefined;

  /** Starts a strategy's span, and returns the function to run in place of `run`. */
  strategy<Argument, Value>(name: string, run: (argument: Argument) => Value): (argument: Argument) => Value {
    this.#step = { name, span: new LiveSpan(`strategy ${name}`, this.#span) };
    return this.#step.span.around(run);
  }

  /** Ends the span of the strategy that is running, if one is. */
  strategyEnded(outcome: CallSummary["outcome"], error?: unknown): void {
    if (!this.#step) return;
    const { name, span } = this.#step;
    const labels = { "stormjib.strategy": names.admit(name, "configured"), "stormjib.outcome": outcome };
    this.#step = undefined;
    span.end({ ...labels, "stormjib.strategy": name, "error.type": thrownType(outcome, error) });
    count("strategies", labels);
  }

  served(strategy: string, degraded: boolean): void {
    this.strategyEnded("ok");
    this.#span.end({ "stormjib.outcome": "ok", "stormjib.strategy": strategy, "stormjib.degraded": degraded });
  }

  threw(outcome: "failed" | "aborted", error: unknown): void {
    this.strategyEnded(outcome, error);
    this.#span.end({ "stormjib.outcome": outcome, "error.type": thrownType(outcome, error) });
  }
}

/** The error's class, and never its message, in which a provider may have quoted a prompt or a key. */
function thrownType(outcome: CallSummary["outcome"], error: unknown): string | undefined {
  const reason = harmlessly(() => {
    if (isStormjibError(error)) return error.code;
    return error instanceof Error ? error.constructor.name : OTHER;
  });
  return errorTypeOf({ outcome, reason });
}
