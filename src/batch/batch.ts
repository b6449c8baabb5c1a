import { existsSync } from "node:fs";
import { Instance } from "../instance.js";
import { toNanos, toUsd } from "../spend/unit-prices.js";
import { withCleanup } from "./cleanup.js";
import { checkInput } from "./input/check-input.js";
import { Input } from "./input/input.js";
import { AppendLog } from "./output/append-log.js";
import { FailedFile } from "./output/failed-file.js";
import { lock } from "./output/lock.js";
import { canonicalOutput, clearIfNew, outputPaths } from "./output/paths.js";
import { resume } from "./output/resume.js";
import { type Listener, Progress } from "./progress.js";
import { type EarlyEnd, Run } from "./run/run.js";
import { RunSpendStore, readJournalTotal } from "./run/run-spend-store.js";
import { DEFAULT_WINDOW, Window } from "./run/window.js";
import { type BatchOptions, configToRun, lineDefaults } from "./settings.js";

const UNCAPPED =
  "Some lines set no cap on their output, so answers longer than allowance.outputTokens could pass the budget.";

export interface RunListener extends Listener {
  /** The checks have passed, and the first line is about to be sent. */
  started(run: Run, progress: Progress): void;
}

export interface BatchOutcome {
  readonly progress: Progress;
  readonly earlyEnd: EarlyEnd | undefined;
}

/** Runs the lines of the input that `output` has no result for. Throws a `BatchError` if it cannot begin. */
export function runBatch(options: BatchOptions, output: string, listener: RunListener): Promise<BatchOutcome> {
  return withCleanup(async (closeLater) => {
    const input = closeLater(await Input.open(options.input, lineDefaults(options)));
    const paths = await outputPaths(output, input);
    closeLater({ close: await lock(canonicalOutput(paths)) });
    const { engine, alerts } = closeLater(new Instance(configToRun(options)));
    await engine.loading;

    const checked = await checkInput(input, engine, listener);
    const progress = new Progress(checked.goodLines, checked.badLines);

    clearIfNew(paths);
    const out = closeLater(await AppendLog.open(paths.out));
    const repairEnd = await resume(out, checked.index, progress, listener);
    repairEnd();
    const failed = closeLater(await FailedFile.open(paths.failed, checked.index)).log;

    const isCapped = options.budgetUsd !== undefined;
    if (isCapped && checked.uncappedLines > 0) listener.notice(UNCAPPED);
    if (isCapped || existsSync(paths.journal)) {
      const journal = closeLater(await AppendLog.open(paths.journal));
      const spent = await readJournalTotal(journal, toNanos(progress.spentUsd));
      progress.spentUsd = toUsd(spent);
      const cap = isCapped ? engine.ledger.budgets.at(-1) : undefined;
      if (cap) alerts.assign(cap, canonicalOutput(paths));
      engine.ledger.interpose((store) => new RunSpendStore(store, journal, spent, cap));
    }

    const window = new Window(options.window ?? DEFAULT_WINDOW);
    const run = new Run({ engine, input, checked, out, failed, window, progress, listener });
    listener.started(run, progress);
    return { progress, earlyEnd: await run.finish() };
  });
}
