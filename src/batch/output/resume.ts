import { quoted } from "../../util/clip.js";
import { BatchError } from "../batch-error.js";
import { type LineIndex, NUMBERED } from "../input/line-index.js";
import type { Line } from "../lines.js";
import type { Listener, Progress } from "../progress.js";
import { judgeAnswer, type Quality } from "./answer.js";
import type { AppendLog } from "./append-log.js";
import { isTornResult, readResult } from "./result.js";

export interface ResumeTerms {
  readonly index: LineIndex;
  readonly progress: Progress;
  readonly listener: Listener;
  /** `--max-tokens`. */
  readonly maxTokens: number | undefined;
  readonly rerunChanged: boolean | undefined;
}

/** What must be done to OUT before it is added to. Its lines are named by their numbers. */
export interface Repairs {
  /** Results that are to be made anew. */
  readonly replaced: Set<number>;
  /** Results whose input line has moved, and the id and number that it has now. */
  readonly moved: Map<number, { readonly id: string; readonly line: number }>;
  /** Of a last line that is not ended: where to cut it off, or that it lacks only its newline. */
  end: number | "newline" | undefined;
}

/** A result, without its body. */
interface Saved {
  readonly number: number;
  readonly id: string | number;
  readonly fingerprint: string;
  readonly count: Quality | "refused";
  readonly cap: number;
}

/** Marks as done the lines that have a result in OUT, and throws if OUT was made from another input. It writes nothing. */
export async function resume(out: AppendLog, terms: ResumeTerms): Promise<Repairs> {
  const { index, progress, listener, maxTokens = 0, rerunChanged } = terms;
  const repairs: Repairs = { replaced: new Set(), moved: new Map(), end: undefined };
  const strays = new Map<string, Saved[]>();
  const wrongFile = (why: string, remedy = "name another file with -o") =>
    new BatchError(`${out.path} ${why}. It is untouched; ${remedy}.`);
  const otherInput = ({ id }: Saved) => {
    const line = index.lineOf(id);
    const how = line
      ? `to another request than line ${line}, or from another --model`
      : "which this input has no good line for";
    const remedy = "pass --rerun-changed to run just the lines that differ, or name another file with -o";
    return wrongFile(`was made from another input: it holds an answer for ${quoted(id)}, ${how}`, remedy);
  };
  let matches = 0;
  const accept = (saved: Saved, line: number) => {
    if (index.status(line) === "done") return;
    if (saved.count === "truncated" && index.takesMaxTokens(line) && maxTokens > saved.cap) {
      repairs.replaced.add(saved.number);
      return;
    }
    index.setStatus(line, "done");
    progress[saved.count]++;
    progress.resumed++;
  };

  for await (const text of out.lines()) {
    const source = String(text.bytes).trim();
    const result = readResult(source);
    if (!text.isEnded) repairs.end = result ? "newline" : text.offset;
    if (!result) {
      if (isBlankOrTorn(text, source)) continue;
      throw wrongFile(`was not written by stormjib batch: its line ${text.number} is not a result`);
    }
    const { id, fingerprint, cap } = result;
    const count = result.isAnswer ? judgeAnswer(result.body, undefined).quality : "refused";
    const saved: Saved = { number: text.number, id, fingerprint, count, cap };
    const line = index.lineOf(id);
    progress.spend(result.costUsd);
    if (line !== undefined && index.fingerprint(line) === fingerprint) {
      matches++;
      accept(saved, line);
    } else if (result.isAnswer && !rerunChanged && !NUMBERED.test(String(id))) throw otherInput(saved);
    else if (!strays.get(fingerprint)?.push(saved)) strays.set(fingerprint, [saved]);
  }

  // A sheet may have been sorted, or have had rows put in. A line with no id is then known by what it asks.
  for (let line = 1; line <= index.lastLine && strays.size > 0; line++) {
    const alike = index.status(line) === "new" ? strays.get(index.fingerprint(line)) : undefined;
    const saved = alike?.at(-1);
    const id = saved && index.renumbered(saved.id, line);
    if (!id) continue;
    alike?.pop();
    matches++;
    repairs.moved.set(saved.number, { id, line });
    accept(saved, line);
  }

  const unmatched = [...strays.values()].flat();
  const answer = !rerunChanged && unmatched.find(({ count }) => count !== "refused");
  if (answer) throw otherInput(answer);
  if (!rerunChanged && unmatched.length > 0 && matches === 0)
    throw wrongFile("was made from another input: it holds only other requests' refusals");
  // A refused request may since have been edited or removed, which does not make this another input.
  for (const saved of unmatched) {
    const line = index.lineOf(saved.id);
    if (rerunChanged || repairs.moved.size > 0) repairs.replaced.add(saved.number);
    else if (line !== undefined && index.status(line) !== "done") {
      listener.lineFailed(line, "it has changed since it was refused; to run it, pass --rerun-changed");
      accept(saved, line);
    }
  }
  return repairs;
}

const isBlankOrTorn = ({ isEnded }: Line, source: string) => source === "" || (!isEnded && isTornResult(source));
