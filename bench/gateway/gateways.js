import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** How to start each gateway in front of `upstream`, and how a client asks it for one of `provider`'s models. */
export const gateways = {
  "bare proxy": (upstream) => start([here("bare-proxy.js"), upstream]),

  async Portkey(upstream, provider) {
    const program = [here("../node_modules/@portkey-ai/gateway/build/start-server.js"), "--headless"];
    const started = await start(program, { NODE_ENV: "production", TRUSTED_CUSTOM_HOSTS: "127.0.0.1" });
    return { ...started, headers: { "x-portkey-provider": provider, "x-portkey-custom-host": `${upstream}/v1` } };
  },

  // On its defaults: every call is priced, booked in lmdb, logged, and counted for /metrics and the dashboard.
  async Stormjib(upstream, provider) {
    const providers = {
      openai: { baseUrl: `${upstream}/v1` },
      anthropic: { baseUrl: upstream, apiKey: "bench-key" },
      gemini: { baseUrl: upstream },
    };
    return { ...(await startStormjib({ providers })), modelPrefix: provider === "openai" ? "" : `${provider}/` };
  },
};

export const startStormjib = (options, env) => start([here("../../dist/cli/main.js"), "serve"], env, options);

/** Starts a gateway as its users do, in a process of its own, with its log going to a file. */
async function start([script, ...flags], env = {}, options = {}) {
  const folder = mkdtempSync(join(tmpdir(), "stormjib-bench-"));
  writeFileSync(join(folder, "stormjib.yaml"), JSON.stringify(options));
  const child = fork(script, flags, {
    cwd: folder,
    env,
    execArgv: ["--import", here("probe.js"), ...process.execArgv.filter((flag) => flag.includes("prof"))],
    stdio: ["ignore", openSync(join(folder, "log"), "w"), "inherit", "ipc"],
  });
  const reply = async () => (await once(child, "message"))[0];
  return {
    url: `http://127.0.0.1:${(await reply()).port}`,
    modelPrefix: "",
    used: () => child.send("report") && reply(),
    async stop() {
      child.disconnect();
      await once(child, "exit");
      rmSync(folder, { recursive: true });
    },
  };
}
