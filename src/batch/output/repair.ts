import { existsSync } from "node:fs";
import { realpath, rename, rm } from "node:fs/promises";
import { withCleanup } from "../cleanup.js";
import type { Progress } from "../progress.js";
import { AppendLog } from "./append-log.js";
import type { OutputPaths } from "./paths.js";
import { readResult, withIdentity } from "./result.js";
import type { Repairs } from "./resume.js";

/** Readies the results to be added to. Those that are to be made anew go to OUT.replaced, so that none is ever lost. */
export function repair(paths: OutputPaths, { replaced, moved, end }: Repairs): Promise<void> {
  return withCleanup(async (closeLater) => {
    const out = closeLater(await AppendLog.open(paths.results));
    if (end === "newline") out.append("");
    else if (end !== undefined) out.cutAt(end);
    if (replaced.size + moved.size === 0) return;

    const target = await realpath(paths.results);
    await rm(`${target}.new`, { force: true });
    const copy = closeLater(await AppendLog.open(`${target}.new`));
    const old = replaced.size > 0 ? closeLater(await AppendLog.open(paths.replaced)) : undefined;
    for await (const { number, bytes } of out.lines()) {
      const identity = moved.get(number);
      if (replaced.has(number)) old?.append(String(bytes));
      else copy.append(identity ? withIdentity(String(bytes).trim(), identity) : String(bytes));
    }
    await Promise.all([copy.sync(), old?.sync()]);
    await rename(copy.path, target);
  });
}

/** Results that were replaced still count toward what the output has cost. */
export async function countReplaced({ replaced }: OutputPaths, progress: Progress): Promise<void> {
  if (!existsSync(replaced)) return;
  const log = await AppendLog.open(replaced, "r");
  try {
    for await (const { bytes } of log.lines()) progress.spend(readResult(String(bytes))?.costUsd ?? 0);
  } finally {
    await log.close();
  }
}
