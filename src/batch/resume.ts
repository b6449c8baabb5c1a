import type { AppendLog } from "./append-log.js";
import { BatchError, quoted } from "./batch-error.js";
import type { Line } from "./lines.js";
import type { Listener, Progress } from "./progress.js";
import { isTornResult, readResult } from "./result.js";
import type { Roster } from "./roster.js";

/**
 * Settles the lines whose results OUT holds, and refuses an OUT that is not this input's. It changes nothing, and
 * returns what must be done to the end of the file before more is added.
 */
export async function resume(out: AppendLog, roster: Roster, progress: Progress, listener: Listener) {
  const foreign = (why: string) => new BatchError(`${out.path} ${why}. It is untouched; name another file with -o.`);
  let mend = () => {};
  let matches = 0;
  let strays = 0;

  for await (const saved of out.lines()) {
    const source = String(saved.bytes).trim();
    const result = readResult(source);
    if (!saved.isEnded) mend = result ? () => out.append("") : () => out.cutAt(saved.offset);
    if (!result) {
      if (isLeftover(saved, source)) continue;
      throw foreign(`was not written by stormjib batch: its line ${saved.number} is not a result`);
    }

    const line = roster.lineOf(result.id);
    const isSame = line !== undefined && roster.fingerprint(line) === result.fingerprint;
    if (!isSame && result.isAnswer) {
      const how =
        line === undefined
          ? "which this input has no good line for"
          : `to another request than line ${line}, or from another --model`;
      throw foreign(`was made from another input: it holds an answer for ${quoted(result.id)}, ${how}`);
    }
    // A refused request may since have been mended or dropped, which does not make this another input.
    if (isSame) matches++;
    else strays++;
    progress.spend(result.costUsd);
    if (line === undefined || roster.standing(line) === "settled") continue;
    if (!isSame)
      listener.lineFailed(
        line,
        `it has changed since it was refused; to run it, give it a new id or delete line ${saved.number} of ${out.path}`,
      );
    roster.mark(line, "settled");
    progress[result.isAnswer ? "answered" : "refused"]++;
    progress.resumed++;
  }

  if (strays > 0 && matches === 0) throw foreign("was made from another input: it holds only other requests' refusals");
  return mend;
}

const isLeftover = ({ isEnded }: Line, source: string) => source === "" || (!isEnded && isTornResult(source));
