import { existsSync } from "node:fs";
import { REDIRECT_RULES } from "../apis/headers.js";
import { allowance } from "../config/defaults.js";
import { Instance } from "../instance.js";
import { toNanos, toUsd } from "../spend/unit-prices.js";
import { createTransport } from "../transport/index.js";
import { withCleanup } from "./cleanup.js";
import { type CheckedInput, checkInput } from "./input/check-input.js";
import { Input } from "./input/input.js";
import { AppendLog } from "./output/append-log.js";
import { FailedFile } from "./output/failed-file.js";
import { lock } from "./output/lock.js";
import { canonicalOutput, clearIfNew, isTableOutput, type OutputPaths, outputPaths } from "./output/paths.js";
import { repair } from "./output/repair.js";
import { ResultWriter } from "./output/result-writer.js";
import { writeTable } from "./output/table.js";
import { readPreviousRuns } from "./previous-runs.js";
import { type Listener, Progress } from "./progress.js";
import { requireBatchApi } from "./provider/batch-request.js";
import { JobMoney } from "./provider/job-money.js";
import { ProviderRun } from "./provider/provider-run.js";
import { Run } from "./run/run.js";
import { RunSpendStore, readJournal } from "./run/run-spend-store.js";
import { DEFAULT_WINDOW, Window } from "./run/window.js";
import { answerCheck, type BatchOptions, configToRun, lineDefaults } from "./settings.js";
import { type EarlyEnd, Stop } from "./stop.js";

/** A hold on a run that has begun. */
export interface RunControl {
  readonly stop: Stop;
  readonly live: Pick<Run, "inFlight" | "abandon">;
}

export interface RunListener extends Listener {
  /** The checks have passed, and the first line is about to be sent. */
  started(control: RunControl, progress: Progress): void;
}

export interface BatchOutcome {
  readonly progress: Progress;
  readonly earlyEnd: EarlyEnd | undefined;
}

/** Runs the lines of the input that `output` has no result for. Throws a `BatchError` if it cannot begin. */
export function runBatch(options: BatchOptions, output: string, listener: RunListener): Promise<BatchOutcome> {
  return withCleanup(async (closeLater) => {
    const { config, schema, providerBatch = false, deadline = Infinity, appearsWithinMs } = options;
    const defaults = lineDefaults(options);
    const check = answerCheck(schema);
    const input = closeLater(await Input.open(options.input, defaults, options.encoding));
    const paths = await outputPaths(output, input, listener);
    closeLater({ close: await lock(canonicalOutput(paths)) });
    const instance = closeLater(new Instance(configToRun(options)));
    const { engine } = instance;
    await engine.loading;

    const checked = await checkInput(input, engine, listener, providerBatch ? requireBatchApi(engine) : undefined);
    const { index } = checked;
    const progress = new Progress(checked.goodLines, checked.badLines);
    clearIfNew(paths);
    const { store, repairs } = await readPreviousRuns(paths, index, progress, options, listener);
    if (repairs) await repair(paths, repairs);
    const out = closeLater(await AppendLog.open(paths.results));
    const failed = closeLater(await FailedFile.open(paths.failed, index)).log;

    if (options.budgetUsd !== undefined || providerBatch || existsSync(paths.journal))
      await keepJournal(closeLater(await AppendLog.open(paths.journal)), instance, paths, progress, options);

    const stop = new Stop();
    const writer = closeLater(new ResultWriter({ out, failed, paths, index, progress, listener, check, stop }));
    const parts = { engine, input, checked, writer, progress, stop, maxTokens: defaults.maxTokens };
    const live = new Run(parts, new Window(options.window ?? DEFAULT_WINDOW));
    listener.started({ stop, live }, progress);
    await writeBadLines(input, checked, writer);

    if (providerBatch || store.jobs.size > 0) {
      const money = new JobMoney(engine.ledger, allowance(config.allowance));
      const transport = closeLater(createTransport(config.fetch, REDIRECT_RULES));
      const terms = { submits: providerBatch, deadline, appearsWithinMs };
      await new ProviderRun({ ...parts, ...terms, store, money, transport, listener }).finish();
    }
    if (!stop.reason && progress.remaining > 0) await live.finish();
    if (isTableOutput(paths)) await writeTable({ paths, input, checked, schema, check, listener });
    return { progress, earlyEnd: stop.reason };
  });
}

/** From here on, every reservation and charge is also counted against this output. */
async function keepJournal(
  journal: AppendLog,
  { engine, alerts }: Instance,
  paths: OutputPaths,
  progress: Progress,
  { budgetUsd }: BatchOptions,
): Promise<void> {
  const balance = await readJournal(journal, toNanos(progress.spentUsd));
  progress.spentUsd = Math.max(progress.spentUsd, toUsd(balance.spent));
  const cap = budgetUsd === undefined ? undefined : engine.ledger.budgets.at(-1);
  if (cap) alerts.assign(cap, canonicalOutput(paths));
  engine.ledger.interpose((store) => new RunSpendStore(store, journal, balance, cap));
}

async function writeBadLines(input: Input, { index, badLines, badLineOf }: CheckedInput, writer: ResultWriter) {
  if (badLines === 0) return;
  for await (const row of input.reread(index, (line) => index.status(line) === "none")) {
    const entry = row.entry();
    if (entry) writer.badLine(badLineOf(entry));
  }
}
