import { existsSync } from "node:fs";
import { Engine } from "../llm/engine.js";
import { systemClock } from "../util/clock.js";
import { AppendLog } from "./append-log.js";
import { withCleanup } from "./cleanup.js";
import { httpRequest, Input } from "./input.js";
import { outputPaths } from "./output.js";
import { type Listener, Progress } from "./progress.js";
import { resume } from "./resume.js";
import { type BatchOptions, configToQuote, lineDefaults, withAnyKeys } from "./settings.js";
import { surveyInput } from "./survey.js";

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
  return withCleanup(async (keep) => {
    const input = keep(await Input.open(options.input, lineDefaults(options)));
    const config = configToQuote(options.config);
    const engine = keep(new Engine(config, systemClock));
    const keyless = keep(new Engine(withAnyKeys(config), systemClock));
    await engine.loading;

    const { roster, goodLines, badLines } = await surveyInput(input, engine, listener);
    const progress = new Progress(goodLines, badLines);
    const out = output && (await outputPaths(output, input)).out;
    if (out && existsSync(out)) await resume(keep(await AppendLog.open(out, "r")), roster, progress, listener);

    const targets = new Map<string, TargetEstimate>();
    for await (const entry of input.entries((line) => roster.standing(line) === "new")) {
      if ("problem" in entry) continue;
      const body = entry.body();
      const asIs = engine.quote(httpRequest(entry.path, body));
      const lacksKey = "error" in asIs && asIs.error.code === "no_key";
      const quote = lacksKey ? keyless.quote(httpRequest(entry.path, body)) : asIs;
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
