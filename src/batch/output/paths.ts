import { existsSync, mkdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { RESULT_PREFIX } from "../../apis/batch/result-line.js";
import { BatchError } from "../batch-error.js";
import { type Input, WORKBOOK } from "../input/input.js";
import { delimiterFor } from "../input/table-rows.js";
import type { Listener } from "../progress.js";
import { wasDeleted } from "./table-file.js";

/** OUT, and the files that are kept beside it. */
export interface OutputPaths {
  readonly out: string;
  /** OUT itself, unless that is a table, which is made from these. */
  readonly results: string;
  readonly failed: string;
  readonly replaced: string;
  readonly journal: string;
  readonly jobs: string;
  readonly digest: string;
}

export const isTableOutput = ({ out, results }: OutputPaths) => out !== results;

/** Refuses an OUT that could not be resumed, or that would be written over the input. */
export async function outputPaths(out: string, input: Input, listener: Listener): Promise<OutputPaths> {
  const paths = {
    out,
    results: `${out}.results`,
    failed: `${out}.failed`,
    replaced: `${out}.replaced`,
    journal: `${out}.spend`,
    jobs: `${out}.batches`,
    digest: `${out}.digest`,
  };
  for (const path of Object.values(paths)) {
    if (await input.isAt(path))
      throw new BatchError(`${path} is the same file as the input, and would be written to. Name another with -o.`);
  }
  const stats = statSync(out, { throwIfNoEntry: false });
  if (stats?.isFile() === false) throw new BatchError(`${out} must be a file, since a run resumes by reading it.`);
  if (WORKBOOK.test(out)) throw new BatchError(`${out} cannot be written as a workbook. Name a .csv file with -o.`);
  if (!delimiterFor(out)) return { ...paths, results: out };
  if (!stats?.size || existsSync(paths.results)) return paths;
  if (!(await holdsResults(out)))
    throw new BatchError(`${out} exists, and ${paths.results} does not. It is untouched; name another file with -o.`);
  listener.notice(`${out} holds JSON Lines, and will go on to. For a table, rename it to ${paths.results}.`);
  return { ...paths, results: out };
}

async function holdsResults(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read().finally(() => file.close());
  return buffer.indexOf(RESULT_PREFIX) === 0;
}

/** Makes OUT's folder, and returns the name that all symbolic links to OUT share. */
export function canonicalOutput({ out }: OutputPaths): string {
  mkdirSync(dirname(out), { recursive: true });
  return existsSync(out) ? realpathSync(out) : out;
}

/** Deleting OUT starts a run afresh. */
export function isNew(paths: OutputPaths): boolean {
  return !existsSync(paths.results) || (isTableOutput(paths) && wasDeleted(paths.out, paths.digest));
}

/** Batches that a provider still has are kept, with their reservations, since they will be paid for. */
export function clearIfNew(paths: OutputPaths): void {
  if (!isNew(paths)) return;
  const { results, failed, replaced, journal, jobs, digest } = paths;
  for (const path of [failed, replaced, ...(existsSync(jobs) ? [] : [journal])]) rmSync(path, { force: true });
  if (isTableOutput(paths)) for (const path of [results, digest]) rmSync(path, { force: true });
}
