import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

const npm = (cwd: string, ...args: string[]) =>
  execFileSync("npm", [...args, "--no-audit", "--no-fund", "--loglevel=error"], {
    cwd,
    stdio: ["ignore", "ignore", 2],
  });

/** Installs the runtimes and the packed package into a copy of `project/`, away from the repository's own packages. */
export default function setup({ provide }) {
  const scratch = mkdtempSync(join(tmpdir(), "stormjib-runtimes-"));
  const project = join(scratch, "project");
  cpSync(here("project"), project, { recursive: true });
  npm(here("../.."), "pack", "--pack-destination", scratch);
  const tarball = readdirSync(scratch).find((file) => file.endsWith(".tgz"));
  npm(project, "ci", "--prefer-offline");
  npm(project, "install", "--prefer-offline", join(scratch, tarball));
  provide("project", project);
  return () => rm(scratch, { recursive: true });
}
