import { existsSync, mkdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { BatchError } from "../batch-error.js";
import type { Input } from "../input/input.js";

/** OUT, and the files that are kept beside it. */
export interface OutputPaths {
  readonly out: string;
  readonly failed: string;
  readonly journal: string;
}

/** Refuses an OUT that could not be resumed, or that would be written over the input. */
export async function outputPaths(out: string, input: Input): Promise<OutputPaths> {
  const paths = { out, failed: `${out}.failed`, journal: `${out}.spend` };
  for (const path of Object.values(paths)) {
    if (await input.isAt(path))
      throw new BatchError(`${path} is the same file as the input, and would be written to. Name another with -o.`);
  }
  if (statSync(out, { throwIfNoEntry: false })?.isFile() === false)
    throw new BatchError(`${out} must be a file, since a run resumes by reading it.`);
  return paths;
}

/** Makes OUT's folder, and returns the name that all symbolic links to OUT share. */
export function canonicalOutput({ out }: OutputPaths): string {
  mkdirSync(dirname(out), { recursive: true });
  return existsSync(out) ? realpathSync(out) : out;
}

/** Deleting OUT starts a run afresh. */
export function clearIfNew({ out, failed, journal }: OutputPaths): void {
  if (!existsSync(out)) for (const path of [failed, journal]) rmSync(path, { force: true });
}
