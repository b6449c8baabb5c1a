import { setFlagsFromString } from "node:v8";
import { type BatchOutcome, runBatch } from "../../batch/batch.js";
import { dryRun } from "../../batch/dry-run.js";
import type { BatchOptions } from "../../batch/settings.js";
import { startTelemetry, type Telemetry } from "../telemetry.js";
import { printError, Terminal } from "../terminal.js";
import { Display } from "./display.js";
import { Interrupts } from "./interrupts.js";
import { type BatchFlags, batchOptions } from "./options.js";
import { estimateReport, summary } from "./report.js";

const EXIT = { answered: 0, linesFailed: 1, notBegun: 2, stopped: 3, interrupted: 130 };
const MOST_LINES_NAMED = 50;

/** Returns the exit status. Progress and problems go to stderr, and the summary to stdout. */
export async function batchCommand(input: string, flags: BatchFlags): Promise<number> {
  keepHeapSmall();
  // A closed pipe or a full log must not end a run that has calls in flight.
  process.stderr.on("error", () => {});
  const stdout = new Terminal(process.stdout);
  const display = new Display(process.stderr, flags.dryRun ? Infinity : MOST_LINES_NAMED);
  let telemetry: Telemetry | undefined;
  try {
    const { output, budget } = flags;
    const options = batchOptions(input, flags);
    if (flags.dryRun) {
      const estimate = await dryRun(options, output, display);
      stdout.print(...estimateReport(estimate, budget, stdout));
      return estimate.progress.bad > 0 ? EXIT.linesFailed : EXIT.answered;
    }
    if (!output) throw new Error("Say where the results go, with -o results.csv or -o results.jsonl.");
    telemetry = await startTelemetry();
    const outcome = await watchRun(options, output, display);
    stdout.print(...summary(outcome, output, display.elapsedMs, stdout));
    return statusOf(outcome, options);
  } catch (error) {
    printError(error);
    return display.hasStarted ? EXIT.stopped : EXIT.notBegun;
  } finally {
    await telemetry?.shutdown();
  }
}

/** By default V8 grows the old heap to four times what is alive, and on Node 24 the young one to 128 MB. */
function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=30");
  setFlagsFromString("--semi-space-growth-factor=1");
}

async function watchRun(options: BatchOptions, output: string, display: Display): Promise<BatchOutcome> {
  const interrupts = new Interrupts(display);
  try {
    return await runBatch(options, output, {
      lineFailed: (line, message) => display.lineFailed(line, message),
      notice: (message) => display.notice(message),
      started(control, progress) {
        interrupts.watch(control);
        display.follow(progress);
      },
    });
  } finally {
    interrupts.close();
    display.close();
  }
}

/** A flawed answer is still an answer, as when a cap of one token is meant, unless it had to match a schema. */
function statusOf({ progress, earlyEnd }: BatchOutcome, { schema }: BatchOptions): number {
  if (earlyEnd && progress.remaining > 0) return earlyEnd.code === "interrupted" ? EXIT.interrupted : EXIT.stopped;
  return progress.unanswered > (schema ? 0 : progress.flawed) ? EXIT.linesFailed : EXIT.answered;
}
