import { createHash } from "node:crypto";
import { createReadStream, existsSync, readFileSync, statSync } from "node:fs";
import { realpath, rename, writeFile } from "node:fs/promises";
import { format, parse } from "node:path";
import { pipeline } from "node:stream/promises";

// A table is written whole after every run. A file beside it has the digest of each state that we may have left it in,
// by which the next run tells whether someone has edited or deleted it.
const ABSENT = "absent";

const statesIn = (digestPath: string) =>
  existsSync(digestPath) ? readFileSync(digestPath, "utf8").split(" ") : [ABSENT];

export const wasDeleted = (path: string, digestPath: string) =>
  !existsSync(path) && !statesIn(digestPath).includes(ABSENT);

/** Replaces a table in one step. If it had been edited, that version is kept, and its name is returned. */
export async function replaceTable(path: string, digestPath: string, text: AsyncIterable<string>) {
  const target = existsSync(path) ? await realpath(path) : path;
  const draft = `${target}.new`;
  await writeFile(draft, text, { flush: true });
  const [before, after] = await Promise.all([digestOf(target), digestOf(draft)]);
  const isOurs = before === ABSENT || before === after || statesIn(digestPath).includes(before);
  const keptAs = isOurs ? undefined : editedName(target, before);

  await replaceFile(digestPath, `${ABSENT} ${isOurs ? before : ""} ${after}`);
  if (keptAs) await rename(target, keptAs);
  await rename(draft, target);
  await replaceFile(digestPath, after);
  return keptAs;
}

/** Whatever happens, the file has either its old text or the new. */
export async function replaceFile(path: string, text: string): Promise<void> {
  await writeFile(`${path}.new`, text, { flush: true });
  await rename(`${path}.new`, path);
}

/** An empty file holds nothing to keep. */
async function digestOf(path: string): Promise<string> {
  if (!statSync(path, { throwIfNoEntry: false })?.size) return ABSENT;
  const hash = createHash("sha1").setEncoding("hex");
  await pipeline(createReadStream(path), hash);
  return hash.read();
}

function editedName(path: string, digest: string): string {
  const { dir, name, ext } = parse(path);
  return format({ dir, name: `${name}.edited-${digest.slice(0, 6)}`, ext });
}
