import { BatchError } from "../batch-error.js";
import { type Line, readChunks } from "../lines.js";
import { LONGEST_LINE } from "./entry.js";
import type { InputFile } from "./rows.js";

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT, SPACE] = Buffer.from('"\\,[]{} ');

/** The elements of a JSON array, one at a time and unparsed, each as if it were a line. */
export async function* readElements({ path, handle, size }: InputFile): AsyncGenerator<Line> {
  let pieces: Buffer[] = [];
  let [number, offset, position, depth] = [0, 0, 0, 0];
  let [isInString, isEscaped] = [false, false];
  const invalid = (why: string) => new BatchError(`${path} is not a valid JSON array: ${why}.`);

  for await (const chunk of readChunks(handle, size)) {
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      if (isInString) {
        isInString = isEscaped || byte !== QUOTE;
        isEscaped = !isEscaped && byte === BACKSLASH;
      } else if (depth === 0 && number > 0 && byte > (SPACE as number)) throw invalid("something follows its end");
      else if (byte === QUOTE) isInString = true;
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
        if (depth++ === 0) offset = position + at + 1;
      } else if (depth === 1 && (byte === COMMA || byte === CLOSE_LIST)) {
        const last = chunk.subarray(Math.max(0, offset - position), at);
        const bytes = position + at - offset > LONGEST_LINE ? undefined : Buffer.concat([...pieces, last]);
        yield { number: ++number, offset, bytes, isEnded: true };
        pieces = [];
        offset = position + at + 1;
        if (byte === CLOSE_LIST) depth = 0;
      } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    }
    if (position - offset > LONGEST_LINE) pieces = [];
    else if (depth > 0) pieces.push(Buffer.from(chunk.subarray(Math.max(0, offset - position))));
    position += chunk.length;
  }
  if (depth !== 0) throw invalid(`it breaks off in element ${number + 1}`);
}
