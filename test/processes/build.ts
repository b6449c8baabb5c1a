import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll } from "vitest";

export const inRepository = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Builds the package for this file's tests. The function that it returns gives the build's `dist` folder. */
export function useBuild(): () => string {
  let root = "";
  const dist = () => join(root, "dist");
  beforeAll(() => {
    root = mkdtempSync(join(tmpdir(), "stormjib-build-"));
    const tsc = inRepository("node_modules/typescript/bin/tsc");
    execFileSync(process.execPath, [tsc, "-p", inRepository(""), "--noCheck", "--outDir", dist()]);
    copyFileSync(inRepository("package.json"), join(root, "package.json"));
    symlinkSync(inRepository("node_modules"), join(root, "node_modules"), "junction");
  });
  afterAll(() => rmSync(root, { recursive: true }));
  return dist;
}
