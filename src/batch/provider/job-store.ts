import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Hold } from "../../store/store.js";
import type { JsonObject } from "../../util/json.js";
import type { LineIndex } from "../input/line-index.js";
import { replaceFile } from "../output/table-file.js";

/** Where the lines of one batch go. */
export interface Destination {
  /** `provider/model`. */
  readonly target: string;
  readonly provider: string;
  readonly model: string;
  /** The wire API that the provider is asked in, and the path of the one that the input asks in. */
  readonly api: string;
  readonly askedPath: string;
}

/** A batch that has been, or may have been, submitted, and whose results are not all filed and booked. */
export interface Job extends Destination {
  /** Unique. The provider knows the job's seventh line as `LABEL-6`. */
  readonly label: string;
  readonly size: number;
  /** Its `at` is just before it was submitted. */
  readonly hold: Hold;
  /** The provider's id for it. Absent until it is known to have been created. */
  batchId?: string | undefined;
  /** When a run first looked for it, its creation having gone unanswered. In epoch milliseconds. */
  doubtedAt?: number;
}

/** `request` is kept where the answer is translated, and that may depend on it. */
export type JobLine = readonly [id: string | number, fingerprint: string, cap: number | null, request?: JsonObject];

/** Where a job's line is in the input now, unless it has been changed or removed. */
export function lineOf([id, fingerprint]: JobLine, index: LineIndex): number | undefined {
  const line = index.lineOf(id);
  return line && index.fingerprint(line) === fingerprint ? line : undefined;
}

/** A job's line that is no longer where it was in the input. */
interface Stray {
  readonly job: Job;
  readonly at: number;
  readonly id: string | number;
}

/** OUT.batches: a folder with two files for each job, which are on the disk before the provider hears of it. */
export class JobStore {
  readonly jobs = new Set<Job>();
  readonly #folder: string;
  /** The ids that lines have now, where they have moved in the input: by job, and by their place in it. */
  readonly #moved = new Map<Job, Map<number, string>>();

  private constructor(folder: string) {
    this.#folder = folder;
  }

  static async open(folder: string): Promise<JobStore> {
    const store = new JobStore(folder);
    const names = existsSync(folder) ? await readdir(folder) : [];
    for (const name of names.filter((each) => each.endsWith(".json")))
      store.jobs.add(JSON.parse(await readFile(join(folder, name), "utf8")));
    return store;
  }

  pathOf({ label }: Job, extension = "json"): string {
    return join(this.#folder, `${label}.${extension}`);
  }

  async add(job: Job, lines: readonly JobLine[]): Promise<void> {
    await mkdir(this.#folder, { recursive: true });
    await replaceFile(this.pathOf(job, "lines"), JSON.stringify(lines));
    await this.save(job);
    this.jobs.add(job);
  }

  save(job: Job): Promise<void> {
    return replaceFile(this.pathOf(job), JSON.stringify(job));
  }

  async lines(job: Job): Promise<JobLine[]> {
    const lines: JobLine[] = JSON.parse(await readFile(this.pathOf(job, "lines"), "utf8"));
    const moved = this.#moved.get(job);
    return moved?.size ? lines.map(([id, ...rest], at) => [moved.get(at) ?? id, ...rest]) : lines;
  }

  async remove(job: Job): Promise<void> {
    await rm(this.pathOf(job));
    this.jobs.delete(job);
    await rm(this.jobs.size > 0 ? this.pathOf(job, "lines") : this.#folder, { recursive: true });
  }

  /** Marks the lines that are at a provider. Returns the id of one that the input no longer has, if there is one. */
  async markSubmitted(index: LineIndex): Promise<string | number | undefined> {
    const strays = new Map<string, Stray[]>();
    for (const job of this.jobs) {
      this.#moved.set(job, new Map());
      for (const [at, saved] of (await this.lines(job)).entries()) {
        const [id, fingerprint] = saved;
        const line = lineOf(saved, index);
        if (line && index.isDue(line)) index.setStatus(line, "submitted");
        else if (!line && !strays.get(fingerprint)?.push({ job, at, id })) strays.set(fingerprint, [{ job, at, id }]);
      }
    }
    // A sheet may have been sorted, or have had rows put in. A row that is done was filed by a run that was cut short.
    this.#relocate(strays, index, (line) => index.isDue(line));
    this.#relocate(strays, index, (line) => index.status(line) === "done");
    return [...strays.values()].flat()[0]?.id;
  }

  /** Gives each line that `isFree` to a stray that asks the same, if neither has an id of its own. */
  #relocate(strays: Map<string, Stray[]>, index: LineIndex, isFree: (line: number) => boolean): void {
    for (let line = 1; line <= index.lastLine && strays.size > 0; line++) {
      const alike = isFree(line) ? strays.get(index.fingerprint(line)) : undefined;
      const stray = alike?.at(-1);
      const id = stray && index.renumbered(stray.id, line);
      if (!id) continue;
      alike?.pop();
      this.#moved.get(stray.job)?.set(stray.at, id);
      if (index.isDue(line)) index.setStatus(line, "submitted");
    }
  }
}
