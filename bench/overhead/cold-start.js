import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

// Not in the contender's process, where the harness has already loaded modules that Stormjib may need.
const probe = fileURLToPath(new URL("./cold-start-probe.js", import.meta.url));
const runProbe = () => JSON.parse(execFileSync(process.execPath, [probe], { encoding: "utf8" }));

export const coldStart = {
  contenders: ["Stormjib"],
  async prepare() {
    runProbe(); // Fills the operating system's file cache.
    return runProbe;
  },
};
