import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runCheck } from "../../dist/cli/check/check.js";
import { tsc } from "../tsc.js";

/** @typedef {import("./page.js").Sample} Sample */

/** What `tsc --init` gives a new project. */
const STRICTEST = [
  ...["--strict", "--noUncheckedIndexedAccess", "--exactOptionalPropertyTypes", "--verbatimModuleSyntax"],
  ...["--module", "nodenext", "--moduleDetection", "force", "--types", "node", "--skipLibCheck"],
];

/**
 * @param {Sample[]} samples
 * @param {string} scratch A folder inside the package, from where "stormjib" means what `exports` says.
 */
export function typeErrors(samples, scratch) {
  const files = samples.map(({ line, code }, index) => {
    const file = join(scratch, `sample-${index}.ts`);
    // So that the compiler's line numbers are the page's.
    writeFileSync(file, "\n".repeat(line) + code);
    return file;
  });
  const complaints = tsc("--ignoreConfig", "--noEmit", ...STRICTEST, "scripts/docs/prelude.d.ts", ...files);
  const placed = complaints.replace(
    /^\S*sample-(\d+)\.ts\((\d+),\d+\)/gm,
    (_, index, line) => `${samples[Number(index)]?.page}:${line}`,
  );
  return placed ? [placed] : [];
}

/**
 * Puts each sample through `stormjib check`, which opens no store or socket.
 * @param {Sample[]} samples
 * @param {string} scratch
 */
export async function configErrors(samples, scratch) {
  const file = join(scratch, "sample.yaml");
  const problems = [];
  for (const { page, line, code } of samples) {
    // Each variable gets its own number, which also passes as a key, a host or a password.
    for (const { index, 1: name = "" } of code.matchAll(/\$\{(\w+)\}/g)) process.env[name] = String(1000 + index);
    writeFileSync(file, "\n".repeat(line) + code);
    try {
      await runCheck({ config: file }, { write: () => true });
    } catch (error) {
      problems.push(String(error instanceof Error ? error.message : error).replaceAll(file, page));
    }
  }
  return problems;
}
