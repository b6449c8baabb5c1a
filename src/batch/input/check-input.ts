import type { PlainError } from "../../apis/wire-api.js";
import type { Engine } from "../../llm/engine.js";
import type { LlmRequest } from "../../llm/request.js";
import { quoted } from "../../util/clip.js";
import { BatchError } from "../batch-error.js";
import type { Listener } from "../progress.js";
import type { BadLine, Entry } from "./entry.js";
import { type Input, lineRequest } from "./input.js";
import { LineIndex } from "./line-index.js";

const MOST_NAMED = 5;
const MOST_MODELS = 1000;

/** What is known of the input once it has been read through, before anything is sent. */
export interface CheckedInput {
  readonly index: LineIndex;
  readonly goodLines: number;
  readonly badLines: number;
  readonly hasOneModel: boolean;
  /** What is wrong with a line that is not in the index. */
  badLineOf(entry: Entry | BadLine): BadLine;
}

/**
 * Reports each bad line. Refuses an input that has an id twice, or no line that can be run. `vet` sees the
 * first request for each model, and may throw.
 */
export async function checkInput(
  input: Input,
  engine: Engine,
  listener: Listener,
  vet?: (request: LlmRequest) => void,
): Promise<CheckedInput> {
  const index = new LineIndex();
  const models = new Map<string, PlainError | undefined>();
  const ignored = new Set<string>();
  const duplicates: string[] = [];
  let firstModel: string | undefined;
  let firstProblem: string | undefined;
  let hasOneModel = true;
  let [goodLines, badLines, duplicateLines] = [0, 0, 0];

  const problemOf = (entry: Entry | BadLine): string | undefined => {
    if ("problem" in entry) return entry.problem;
    firstModel ??= entry.model;
    hasOneModel &&= entry.model === firstModel;
    if (models.size > MOST_MODELS) models.clear();
    if (!models.has(entry.model)) {
      const request = lineRequest(entry.path, entry.body());
      const quote = engine.quote(request);
      vet?.(request);
      models.set(entry.model, "error" in quote ? quote.error : undefined);
    }
    const error = models.get(entry.model);
    return error?.code === "unknown_model" ? error.message : undefined;
  };

  for await (const row of input.source.rows()) {
    const entry = row.entry();
    if (!entry) continue;
    const problem = problemOf(entry);
    if (problem !== undefined) {
      badLines++;
      firstProblem ??= `Line ${entry.line} is the first: ${problem}.`;
      listener.lineFailed(entry.line, problem);
      continue;
    }
    const { id, line, fingerprint, takesMaxTokens = false, ignored: unused = [] } = entry as Entry;
    const earlier = index.add({ id, line, fingerprint: fingerprint(), checksum: row.checksum(), takesMaxTokens });
    if (earlier === undefined) goodLines++;
    else if (++duplicateLines <= MOST_NAMED) duplicates.push(`${quoted(id)} on lines ${earlier} and ${line}`);
    for (const name of unused) if (ignored.size < MOST_NAMED) ignored.add(quoted(name));
  }

  if (duplicateLines > 0) {
    const more = duplicateLines > MOST_NAMED ? `, and ${duplicateLines - MOST_NAMED} more` : "";
    throw new BatchError(`${input.path} has duplicate ids: ${duplicates.join(", ")}${more}. Each line needs its own.`);
  }
  if (goodLines + badLines === 0) throw new BatchError(`${input.path} is empty. Put one request on each line, or row.`);
  if (goodLines === 0) throw new BatchError(`No line of ${input.path} can be run. ${firstProblem}`);
  if (ignored.size > 0) listener.notice(`These fields beside "prompt" are not sent: ${[...ignored].join(", ")}.`);
  return {
    index,
    goodLines,
    badLines,
    hasOneModel,
    badLineOf: (entry) => ({
      line: entry.line,
      id: entry.id,
      problem: problemOf(entry) ?? "it changed during the run",
    }),
  };
}
