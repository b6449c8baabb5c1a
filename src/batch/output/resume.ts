import { quoted } from "../../util/clip.js";
import { BatchError } from "../batch-error.js";
import type { LineIndex } from "../input/line-index.js";
import type { Line } from "../lines.js";
import type { Listener, Progress } from "../progress.js";
import type { AppendLog } from "./append-log.js";
import { isTornResult, readResult } from "./result.js";

/**
 * Marks as done the lines that have a result in OUT, and throws if OUT was made from another input. It writes nothing:
 * call the returned function to repair an unfinished last line before appending.
 */
export async function resume(out: AppendLog, index: LineIndex, progress: Progress, listener: Listener) {
  const wrongFile = (why: string) => new BatchError(`${out.path} ${why}. It is untouched; name another file with -o.`);
  let repairEnd = () => {};
  let matches = 0;
  let mismatches = 0;

  for await (const saved of out.lines()) {
    const source = String(saved.bytes).trim();
    const result = readResult(source);
    if (!saved.isEnded) repairEnd = result ? () => out.append("") : () => out.cutAt(saved.offset);
    if (!result) {
      if (isBlankOrTorn(saved, source)) continue;
      throw wrongFile(`was not written by stormjib batch: its line ${saved.number} is not a result`);
    }

    const line = index.lineOf(result.id);
    const isSame = line !== undefined && index.fingerprint(line) === result.fingerprint;
    if (!isSame && result.isAnswer) {
      const how =
        line === undefined
          ? "which this input has no good line for"
          : `to another request than line ${line}, or from another --model`;
      throw wrongFile(`was made from another input: it holds an answer for ${quoted(result.id)}, ${how}`);
    }
    // A refused request may since have been edited or removed, which does not make this another input.
    if (isSame) matches++;
    else mismatches++;
    progress.spend(result.costUsd);
    if (line === undefined || index.status(line) === "done") continue;
    if (!isSame)
      listener.lineFailed(
        line,
        `it has changed since it was refused; to run it, give it a new id or delete line ${saved.number} of ${out.path}`,
      );
    index.setStatus(line, "done");
    progress[result.isAnswer ? "answered" : "refused"]++;
    progress.resumed++;
  }

  if (mismatches > 0 && matches === 0)
    throw wrongFile("was made from another input: it holds only other requests' refusals");
  return repairEnd;
}

const isBlankOrTorn = ({ isEnded }: Line, source: string) => source === "" || (!isEnded && isTornResult(source));
