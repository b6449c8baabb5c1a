import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const manifest = createRequire(import.meta.url).resolve("typescript/package.json");

/**
 * Runs the compiler, and returns what it complains of: nothing, if it succeeds.
 * @param {string[]} flags
 */
export function tsc(...flags) {
  const command = [join(dirname(manifest), "bin/tsc"), "--pretty", "false", ...flags];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { encoding: "utf8" });
  return status === 0 ? "" : `${stdout}${stderr}`.trim() || "tsc ended without saying why";
}
