// Compares the public declarations with their snapshot. With --update, writes the snapshot.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { reachableFrom } from "./api/declarations.js";
import { tsc } from "./tsc.js";

const SNAPSHOT = "scripts/api/snapshot.txt";
const ENTRIES = { stormjib: "index.d.ts", "stormjib/testing": "testing/index.d.ts" };

/** @param {string} scratch */
function problemsWithApi(scratch) {
  const complaints = tsc("--emitDeclarationOnly", "--removeComments", "--outDir", scratch);
  if (complaints) return [complaints];

  /** @type {string[]} */
  const problems = [];
  const sections = Object.entries(ENTRIES).map(([entry, file]) => {
    const { exported, unexported } = reachableFrom(join(scratch, file));
    // Users must be able to name an interface or a class. An alias is only shorthand.
    for (const { name, kind } of unexported.filter(({ kind }) => kind === "interface" || kind === "class"))
      problems.push(`The ${kind} ${name} leaks from "${entry}": export it, or keep it out of the public types.`);
    const texts = [
      ...[...exported].map(([name, { name: own, text }]) => ({
        name,
        text: name === own ? `export ${text}` : `export as ${name}: ${text}`,
      })),
      ...unexported,
    ];
    texts.sort((a, b) => a.name.localeCompare(b.name, "en"));
    return `// ${entry}\n\n${texts.map(({ text }) => text).join("\n\n")}\n`;
  });

  const current = sections.join("\n");
  if (process.argv.includes("--update")) writeFileSync(SNAPSHOT, current);
  if (current !== readFileSync(SNAPSHOT, "utf8")) {
    const currentFile = join(scratch, "snapshot.txt");
    writeFileSync(currentFile, current);
    spawnSync("git", ["--no-pager", "diff", "--no-index", SNAPSHOT, currentFile], { stdio: "inherit" });
    problems.push("The public API has changed. If that is meant, run `npm run api:update` and commit the snapshot.");
  }
  return problems;
}

const scratch = mkdtempSync(join(tmpdir(), "stormjib-api-"));
try {
  const problems = problemsWithApi(scratch);
  console.log(problems.join("\n") || `The public API is as ${SNAPSHOT} has it.`);
  process.exitCode = problems.length > 0 ? 1 : 0;
} finally {
  rmSync(scratch, { recursive: true });
}
