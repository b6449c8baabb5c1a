import { existsSync } from "node:fs";
import { Engine } from "../llm/engine.js";
import { systemClock } from "../util/clock.js";
import { withCleanup } from "./cleanup.js";
import { checkInput } from "./input/check-input.js";
import { Input, lineRequest } from "./input/input.js";
import { AppendLog } from "./output/append-log.js";
import { outputPaths } from "./output/paths.js";
import { resume } from "./output/resume.js";
import { type Listener, Progress } from "./progress.js";
import { type BatchOptions, configToQuote, lineDefaults, withAnyKeys } from "./settings.js";

/** What the lines that would go to one target would cost, if each took one attempt. */
export interface TargetEstimate {
  lines: number;
  /** Lines whose price is unknown, which are in neither sum. */
  unpriced: number;
  likelyUsd: number;
  mostUsd: number;
}

export interface Estimate {
  readonly progress: Progress;
  readonly targets: ReadonlyMap<string, TargetEstimate>;
}

/** Makes the checks of a run and prices what it would send. It sends nothing, and writes nothing. */
export function dryRun(options: BatchOptions, output: string | undefined, listener: Listener): Promise<Estimate> {
  return withCleanup(async (closeLater) => {
    const input = closeLater(await Input.open(options.input, lineDefaults(options)));
    const config = configToQuote(options.config);
    const engine = closeLater(new Engine(config, systemClock));
    const keyless = closeLater(new Engine(withAnyKeys(config), systemClock));
    await engine.loading;

    const { index, goodLines, badLines } = await checkInput(input, engine, listener);
    const progress = new Progress(goodLines, badLines);
    const out = output && (await outputPaths(output, input)).out;
    if (out && existsSync(out)) await resume(closeLater(await AppendLog.open(out, "r")), index, progress, listener);

    const targets = new Map<string, TargetEstimate>();
    for await (const entry of input.entries((line) => index.status(line) === "new")) {
      if ("problem" in entry) continue;
      const body = entry.body();
      const asIs = engine.quote(lineRequest(entry.path, body));
      const lacksKey = "error" in asIs && asIs.error.code === "no_key";
      const quote = lacksKey ? keyless.quote(lineRequest(entry.path, body)) : asIs;
      if ("error" in quote) {
        progress.bad++;
        listener.lineFailed(entry.line, quote.error.message);
        continue;
      }
      if (lacksKey && !targets.has(quote.target)) listener.notice(`A run would stop: ${asIs.error.message}`);
      const sum = targets.get(quote.target) ?? { lines: 0, unpriced: 0, likelyUsd: 0, mostUsd: 0 };
      targets.set(quote.target, sum);
      sum.lines++;
      sum.unpriced += quote.mostUsd === null ? 1 : 0;
      sum.likelyUsd += quote.likelyUsd ?? 0;
      sum.mostUsd += quote.mostUsd ?? 0;
    }
    return { progress, targets };
  });
}
