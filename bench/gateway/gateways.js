import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** How to start each gateway in front of `upstream`, and how a client asks it for one of `provider`'s models. */
const gateways = {
  "bare proxy": (upstream) => ({ program: [here("bare-proxy.js"), upstream] }),

  Portkey: (upstream, provider) => ({
    program: [here("../node_modules/@portkey-ai/gateway/build/start-server.js"), "--headless"],
    env: { NODE_ENV: "production", TRUSTED_CUSTOM_HOSTS: "127.0.0.1" },
    headers: { "x-portkey-provider": provider, "x-portkey-custom-host": `${upstream}/v1` },
  }),

  // On its defaults: every call is priced, booked in lmdb, logged and counted for /metrics and the dashboard.
  Stormjib(upstream, provider, folder) {
    const providers = {
      openai: { baseUrl: `${upstream}/v1` },
      anthropic: { baseUrl: upstream, apiKey: "bench-key" },
      gemini: { baseUrl: upstream },
    };
    writeFileSync(join(folder, "stormjib.yaml"), JSON.stringify({ providers }));
    return {
      program: [here("../../dist/cli/main.js"), "serve"],
      modelPrefix: provider === "openai" ? "" : `${provider}/`,
    };
  },
};

/** Starts a gateway as its users do, in a process of its own, with its log going to a file. */
export async function startGateway(name, upstream, provider) {
  const folder = mkdtempSync(join(tmpdir(), "stormjib-bench-"));
  const { program, env = {}, headers = {}, modelPrefix = "" } = gateways[name](upstream, provider, folder);
  const child = fork(program[0], program.slice(1), {
    cwd: folder,
    env,
    execArgv: ["--import", here("probe.js"), ...process.execArgv.filter((flag) => flag.includes("prof"))],
    stdio: ["ignore", openSync(join(folder, "log"), "w"), "inherit", "ipc"],
  });
  const reply = async () => (await once(child, "message"))[0];
  return {
    url: `http://127.0.0.1:${(await reply()).port}`,
    headers,
    modelPrefix,
    used: () => child.send("report") && reply(),
    async stop() {
      child.disconnect();
      await once(child, "exit");
      rmSync(folder, { recursive: true });
    },
  };
}
