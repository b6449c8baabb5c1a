import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { inject } from "vitest";
import { freePort, HOST, startService } from "../services/support/service.js";

const project = inject("project");
const bin = (name: string) => join(project, "node_modules/.bin", name);
/** Outside the project, so that none of its packages can be found from there. */
const emptyFolder = () => mkdtempSync(join(dirname(project), "empty-"));
const cleanEnvironment = () => ({
  PATH: process.env.PATH,
  HOME: emptyFolder(),
  ...{ NEXT_TELEMETRY_DISABLED: "1", DO_NOT_TRACK: "1", DENO_NO_UPDATE_CHECK: "1" },
});

/** A warning counts as a failure, since users would see it. */
async function build(tool: string, ...args: string[]) {
  const { stdout, stderr } = await promisify(execFile)(bin(tool), args, { cwd: project, env: cleanEnvironment() });
  if (/warning/i.test(stdout + stderr)) throw new Error(stdout + stderr);
}

async function esbuild(entry: string, outfile: string, ...flags: string[]) {
  await build("esbuild", entry, "--bundle", `--outfile=${outfile}`, ...flags);
  return outfile;
}

/** Bundled as Wrangler would. It can reach nothing but loopback. */
const workerd =
  (date: string, ...flags: string[]) =>
  async (port: number, settings: string) => {
    const cwd = emptyFolder();
    const options = ["--format=esm", "--conditions=workerd,worker,browser", "--external:cloudflare:*"];
    await esbuild("on-workers.js", join(cwd, "worker.js"), ...options);
    writeFileSync(join(cwd, "settings.json"), settings);
    writeFileSync(
      join(cwd, "config.capnp"),
      `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (
        services = [
          (name = "main", worker = (
            modules = [(name = "worker.js", esModule = embed "worker.js")],
            bindings = [(name = "SETTINGS", text = embed "settings.json")],
            compatibilityDate = "${date}",
            compatibilityFlags = ${JSON.stringify(flags)})),
          (name = "internet", network = (allow = ["local"]))],
        sockets = [(name = "http", address = "${HOST}:${port}", http = (), service = "main")]);`,
    );
    return { program: bin("workerd"), args: ["serve", "config.capnp"], cwd };
  };

/** `hasLmdb` for a bundle that is run where its packages are installed. */
const bundled = (format: string, file: string, hasLmdb: boolean) => async () => {
  const outfile = join(hasLmdb ? project : emptyFolder(), file);
  await esbuild("on-node.js", outfile, "--platform=node", `--format=${format}`);
  return { program: process.execPath, args: [outfile], cwd: emptyFolder() };
};

async function next() {
  await build("next", "build");
  const cwd = emptyFolder();
  cpSync(join(project, ".next/standalone"), cwd, { recursive: true, verbatimSymlinks: true });
  return { program: process.execPath, args: ["server.js"], cwd };
}

const script =
  (runtime: string, ...flags: string[]) =>
  async () => ({ program: bin(runtime), args: [...flags, join(project, `on-${runtime}.js`)], cwd: emptyFolder() });

const DENO_FLAGS = [
  "--allow-net=127.0.0.1",
  "--allow-env",
  "--allow-read",
  "--allow-write",
  "--allow-ffi",
  "--allow-sys",
];

/** Each with the stores that work on it. */
export const RUNTIMES = [
  { name: "workerd", stores: ["redis"], prepare: workerd("2025-10-01", "nodejs_compat"), cancels: true },
  { name: "workerd, at a late date", stores: ["redis"], prepare: workerd("2026-12-01"), cancels: true },
  { name: "workerd without nodejs_compat", stores: ["memory"], prepare: workerd("2025-01-01"), cancels: true },
  { name: "Bun", stores: ["folder", "redis"], prepare: script("bun", "--no-install") },
  { name: "Deno", stores: ["folder", "redis"], prepare: script("deno", "run", "--no-remote", ...DENO_FLAGS) },
  { name: "Next, standalone", stores: ["folder", "redis"], prepare: next },
  { name: "esbuild, CommonJS", stores: ["folder", "redis"], prepare: bundled("cjs", "bundle.cjs", true) },
  { name: "esbuild, ESM", stores: ["folder", "redis"], prepare: bundled("esm", "bundle.mjs", true) },
  { name: "esbuild, ESM, with no node_modules", stores: ["redis"], prepare: bundled("esm", "bundle.mjs", false) },
];

/** Builds and starts the application. */
export async function launch({ prepare }, settings: object) {
  const [port, SETTINGS] = [await freePort(), JSON.stringify(settings)];
  const url = `http://${HOST}:${port}/call`;
  const { stop } = await startService({
    ...(await prepare(port, SETTINGS)),
    env: { ...cleanEnvironment(), SETTINGS, PORT: `${port}`, HOSTNAME: HOST },
    isReady: async () => (await fetch(url)).status > 0,
  });
  async function send(action: string, asked: object, signal?: AbortSignal) {
    const response = await fetch(url, { method: "POST", body: JSON.stringify({ action, ...asked }), signal });
    return { status: response.status, text: await response.text() };
  }
  return { send, stop };
}
