import { quoted } from "../util/clip.js";
import { BatchError } from "./batch-error.js";
import type { LineIndex } from "./input/line-index.js";
import { AppendLog } from "./output/append-log.js";
import { isNew, type OutputPaths } from "./output/paths.js";
import { countReplaced } from "./output/repair.js";
import { type Repairs, resume } from "./output/resume.js";
import type { Listener, Progress } from "./progress.js";
import { JobStore } from "./provider/job-store.js";
import type { BatchOptions } from "./settings.js";

/** Marks the lines that earlier runs have answered or submitted, and throws if they had another input. It writes nothing. */
export async function readPreviousRuns(
  paths: OutputPaths,
  index: LineIndex,
  progress: Progress,
  { maxTokens, rerunChanged }: BatchOptions,
  listener: Listener,
): Promise<{ readonly store: JobStore; readonly repairs: Repairs | undefined }> {
  let repairs: Repairs | undefined;
  if (!isNew(paths)) {
    const out = await AppendLog.open(paths.results, "r");
    repairs = await resume(out, { index, progress, listener, maxTokens, rerunChanged }).finally(() => out.close());
    await countReplaced(paths, progress);
  }

  const store = await JobStore.open(paths.jobs);
  const changed = await store.markSubmitted(index);
  if (changed !== undefined && !rerunChanged)
    throw new BatchError(
      `${quoted(changed)} is in a provider's batch, and has been changed or removed since. Put the input back as it was until the batch is collected, or pass --rerun-changed to pay for such lines again.`,
    );
  for (const { size } of store.jobs) progress.submitted += size;
  return { store, repairs };
}
