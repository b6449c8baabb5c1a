import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** The most resident memory that one run of `stormjib batch` held, in bytes. Linux only. */
export async function peakOfRun(folder, command, isTimeToKill = () => false) {
  const run = spawn(process.execPath, [CLI, "batch", ...command], { cwd: folder, stdio: "ignore" });
  let peakKb = 0;
  const watch = setInterval(() => {
    const [, kb = 0] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${run.pid}/status`, "utf8")) ?? [];
    peakKb = Math.max(peakKb, Number(kb));
    if (isTimeToKill()) run.kill("SIGKILL");
  }, 50);
  const [status, signal] = await once(run, "exit");
  clearInterval(watch);
  if (status !== 0 && !run.killed) throw new Error(`stormjib batch ended with ${status ?? signal}.`);
  return 1024 * peakKb;
}
