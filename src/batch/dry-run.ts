import { BATCH_PRICE_SHARE } from "../apis/batch/batch-api.js";
import { Engine } from "../llm/engine.js";
import { systemClock } from "../util/clock.js";
import { withCleanup } from "./cleanup.js";
import { checkInput } from "./input/check-input.js";
import type { Entry } from "./input/entry.js";
import { Input, lineRequest } from "./input/input.js";
import { outputPaths } from "./output/paths.js";
import { readPreviousRuns } from "./previous-runs.js";
import { type Listener, Progress } from "./progress.js";
import { requireBatchApi } from "./provider/batch-request.js";
import { batchApiOf } from "./provider/client.js";
import { answerCheck, type BatchOptions, configToQuote, lineDefaults, withAnyKeys } from "./settings.js";

/** What the lines that would go to one target would cost, if each took one attempt. */
export interface TargetEstimate {
  lines: number;
  /** Lines whose price is unknown, which are in no sum. */
  unpriced: number;
  likelyUsd: number;
  mostUsd: number;
  /** How much less `likelyUsd` would be through the provider's batch API, where it is not already. */
  savingUsd: number;
}

export interface Estimate {
  readonly progress: Progress;
  readonly targets: ReadonlyMap<string, TargetEstimate>;
  /** The first prompt that would be sent. */
  readonly first: Pick<Entry, "line" | "prompt"> | undefined;
}

/** Makes the checks of a run and prices what it would send. It sends nothing, and writes nothing. */
export function dryRun(options: BatchOptions, output: string | undefined, listener: Listener): Promise<Estimate> {
  return withCleanup(async (closeLater) => {
    const { providerBatch } = options;
    answerCheck(options.schema);
    const input = closeLater(await Input.open(options.input, lineDefaults(options), options.encoding));
    const config = configToQuote(options.config);
    const engine = closeLater(new Engine(config, systemClock));
    const keyless = closeLater(new Engine(withAnyKeys(config), systemClock));
    await engine.loading;

    const vet = providerBatch ? requireBatchApi(keyless) : undefined;
    const { index, goodLines, badLines } = await checkInput(input, engine, listener, vet);
    const progress = new Progress(goodLines, badLines);
    if (output) await readPreviousRuns(await outputPaths(output, input, listener), index, progress, options, listener);

    const haveBatchApi = new Set(engine.routes.providers.filter(batchApiOf).map(({ name }) => name));
    const share = providerBatch ? BATCH_PRICE_SHARE : 1;
    const targets = new Map<string, TargetEstimate>();
    let first: Entry | undefined;
    for await (const entry of input.entries(index, (line) => index.isDue(line))) {
      const body = entry.body();
      const asIs = engine.quote(lineRequest(entry.path, body));
      const lacksKey = "error" in asIs && asIs.error.code === "no_key";
      const quote = lacksKey ? keyless.quote(lineRequest(entry.path, body)) : asIs;
      if ("error" in quote) {
        progress.bad++;
        listener.lineFailed(entry.line, quote.error.message);
        continue;
      }
      if (entry.prompt) first ??= entry;
      if (lacksKey && !targets.has(quote.target)) listener.notice(`A run would stop: ${asIs.error.message}`);
      const sum = targets.get(quote.target) ?? { lines: 0, unpriced: 0, likelyUsd: 0, mostUsd: 0, savingUsd: 0 };
      targets.set(quote.target, sum);
      sum.lines++;
      sum.unpriced += quote.mostUsd === null ? 1 : 0;
      sum.likelyUsd += share * (quote.likelyUsd ?? 0);
      sum.mostUsd += share * (quote.mostUsd ?? 0);
      if (haveBatchApi.has(quote.target.split("/")[0] as string))
        sum.savingUsd += (share - BATCH_PRICE_SHARE) * (quote.likelyUsd ?? 0);
    }
    return { progress, targets, first };
  });
}
