import { existsSync } from "node:fs";
import { Instance } from "../instance.js";
import { toNanos, toUsd } from "../spend/unit-prices.js";
import { AppendLog } from "./append-log.js";
import { withCleanup } from "./cleanup.js";
import { FailedFile } from "./failed-file.js";
import { Input } from "./input.js";
import { lock } from "./lock.js";
import { clearIfNew, outputPaths, placeOf } from "./output.js";
import { type Listener, Progress } from "./progress.js";
import { resume } from "./resume.js";
import { type EarlyEnd, Run } from "./run.js";
import { carryOver, RunAccount } from "./run-account.js";
import { type BatchOptions, configToRun, lineDefaults } from "./settings.js";
import { surveyInput } from "./survey.js";
import { DEFAULT_WINDOW, Window } from "./window.js";

const UNCAPPED =
  "Some lines set no cap on their output, so answers longer than allowance.outputTokens could pass the budget.";

export interface RunListener extends Listener {
  /** The checks have passed, and the first line is about to be sent. */
  started(run: Run, progress: Progress): void;
}

export interface Ending {
  readonly progress: Progress;
  readonly stop: EarlyEnd | undefined;
}

/** Runs the lines of the input that `output` has no result for. Throws a `BatchError` if it cannot begin. */
export function runBatch(options: BatchOptions, output: string, listener: RunListener): Promise<Ending> {
  return withCleanup(async (keep) => {
    const input = keep(await Input.open(options.input, lineDefaults(options)));
    const paths = await outputPaths(output, input);
    keep({ close: await lock(placeOf(paths)) });
    const { engine, alerts } = keep(new Instance(configToRun(options)));
    await engine.loading;

    const survey = await surveyInput(input, engine, listener);
    const progress = new Progress(survey.goodLines, survey.badLines);

    clearIfNew(paths);
    const out = keep(await AppendLog.open(paths.out));
    const mendEnd = await resume(out, survey.roster, progress, listener);
    mendEnd();
    const failed = keep(await FailedFile.open(paths.failed, survey.roster)).log;

    const isCapped = options.budgetUsd !== undefined;
    if (isCapped && survey.uncappedLines > 0) listener.notice(UNCAPPED);
    if (isCapped || existsSync(paths.journal)) {
      const journal = keep(await AppendLog.open(paths.journal));
      const spent = await carryOver(journal, toNanos(progress.spentUsd));
      progress.spentUsd = toUsd(spent);
      const cap = isCapped ? engine.ledger.budgets.at(-1) : undefined;
      if (cap) alerts.assign(cap, placeOf(paths));
      engine.ledger.interpose((store) => new RunAccount(store, journal, spent, cap));
    }

    const window = new Window(options.window ?? DEFAULT_WINDOW);
    const run = new Run({ engine, input, survey, out, failed, window, progress, listener });
    listener.started(run, progress);
    return { progress, stop: await run.finish() };
  });
}
