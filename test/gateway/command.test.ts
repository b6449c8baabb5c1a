import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DEFAULT_TEXT } from "../../src/testing/index.js";
import { useBuild } from "../processes/build.js";
import { anthropic, chat } from "../support/clients.js";
import { closedUrl, provider } from "../support/harness.js";
import { temporaryFolder } from "../support/spend-entries.js";
import { CHAT, chatBody, get, post } from "./requests.js";

const build = useBuild();
const until = (isSo) => vi.waitUntil(isSo, { interval: 10, timeout: 15_000 });
const main = () => join(build(), "cli/main.js");

function folderWith(config) {
  const folder = temporaryFolder();
  const save = (text) => writeFileSync(join(folder, "stormjib.yaml"), text);
  if (config) save(config);
  return { folder, save };
}

async function serving(config) {
  const { folder, save } = folderWith(config);
  const child = spawn(process.execPath, [main(), "serve", "--port", "0"], { cwd: folder, env: {} });
  onTestFinished(() => void child.kill("SIGKILL"));
  let printed = "";
  child.stdout.on("data", (chunk) => (printed += chunk));
  const log = () => printed.split("\n").slice(0, -1).map(JSON.parse);
  const logged = (words) => until(() => log().find(({ msg }) => msg.includes(words)));
  const { url, clients } = await logged("listening");
  return { child, folder, url, clients, save, log, logged };
}

const routeTo = ({ url }, route) => `providers:
  a: { api: anthropic, baseUrl: "${url}", apiKey: secret-key }
routes:
  ${route}: [a/claude-sonnet-4-6]
`;

describe("stormjib serve", () => {
  test("starts with no configuration, and says how to point a client at it", async () => {
    const { url, clients, folder } = await serving();
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect(clients).toEqual(expect.arrayContaining([`ANTHROPIC_BASE_URL=${url}`, `OPENAI_BASE_URL=${url}/v1`]));
    expect((await get(url, "/healthz")).status).toBe(200);
    expect(existsSync(join(folder, ".stormjib/data.mdb"))).toBe(true);
  });

  test("logs each call, reloads a changed file, keeps the old one for a bad one, and drains at SIGTERM", async () => {
    const a = await provider();
    const { child, url, save, log, logged } = await serving(routeTo(a, "claude-sonnet-4-6"));
    const ended = once(child, "close");
    expect(await anthropic.connect(url).ask()).toBe(DEFAULT_TEXT);
    expect(await logged("call")).toMatchObject({ outcome: "ok", target: "a/claude-sonnet-4-6", attempts: 1 });

    save(routeTo(a, "half-saved"));
    await sleep(170);
    save(routeTo(a, "gpt-4o"));
    await logged("reloaded");
    save(`${routeTo(a, "other")}retry: { maxAttempts: many }\n`);
    await logged("kept the old configuration: stormjib.yaml:5: retry.maxAttempts");

    a.next({ durationMs: 500 });
    const answer = chat.connect(url).streams.iterator();
    await until(() => a.open === 1);
    child.kill("SIGTERM");
    await logged("stopping");
    await expect(get(url, "/healthz")).rejects.toThrow("ECONNREFUSED");
    expect(await answer).toBe(DEFAULT_TEXT);
    expect(await ended).toEqual([0, null]);
    expect(log().filter(({ msg }) => msg === "call")).toHaveLength(2);
    expect(log().filter(({ msg }) => msg.includes("reloaded"))).toHaveLength(1);
    expect(JSON.stringify(log())).not.toMatch(/secret-key|caller-key|Say hello/);
  });

  test("says so, and does not start, where it cannot write its store", () => {
    const { folder } = folderWith();
    writeFileSync(join(folder, ".stormjib"), "");
    const options = { cwd: folder, env: {}, encoding: "utf8", timeout: 10_000 };
    expect(spawnSync(process.execPath, [main(), "serve", "--port", "0"], options)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('".stormjib", which cannot be used'),
    });
  });

  test("keeps its file over a blank one, and logs what a second signal cuts", async () => {
    const a = await provider();
    const { child, url, save, log, logged } = await serving(routeTo(a, "gpt-4o"));
    const ended = once(child, "close");
    a.next({ fault: "stall" });
    const answer = post(url).catch(({ code }) => code);
    await until(() => a.open === 1);
    save("# nothing yet\n");
    await logged("kept the old configuration: stormjib.yaml sets nothing");

    child.kill("SIGINT");
    await logged("stopping");
    // Any sooner, it would be taken for npm's echo of the first.
    await sleep(260);
    child.kill("SIGINT");
    expect([await answer, await ended]).toEqual(["ECONNRESET", [1, null]]);
    expect(log().findLast(({ msg }) => msg === "call")).toMatchObject({ outcome: "aborted" });
  });
});

describe("stormjib check", () => {
  function check(config, ...flags) {
    const { folder } = folderWith(config);
    const options = { cwd: folder, env: { ANTHROPIC_API_KEY: "set", DYNO: "web.1" }, encoding: "utf8" };
    const { status, stdout, stderr } = spawnSync(process.execPath, [main(), "check", ...flags], options);
    expect(readdirSync(folder)).toEqual(["stormjib.yaml"]);
    return { status, lines: (stdout + stderr).trimEnd().split("\n") };
  }

  test("names missing keys and prices, mistyped models and a store that it cannot write", () => {
    const config = `routes:
  smart: [anthropic/claude-sonnet-4-6, openai/gpt-4o, anthropic/unheard-of]
budgets: [{ usd: 5, per: day }]
store: stormjib.yaml/spend
gateway: { adminKey: admin, keys: [{ key: app, models: [smart, smrat, openai/o3, "s*"] }] }`;
    expect(check(config, "--strict")).toEqual({
      status: 1,
      lines: [
        expect.stringContaining('"openai" has no key: set OPENAI_API_KEY'),
        expect.stringMatching(/anthropic\/unheard-of has no price, so it cannot be called.*prices: \{/),
        expect.stringContaining('gateway.keys[0].models has "smrat"'),
        expect.stringContaining('the store "stormjib.yaml/spend" cannot be written'),
        "stormjib.yaml is valid, with 4 to look at.",
      ],
    });
  });

  test("names a wildcard that matches no model with a price", () => {
    const config = `routes:
  claude-*: [anthropic/claude-*, anthropic/cluade-*, proxy/claude-*]
  local-*: [ollama/*, proxy/own-*]
providers: { proxy: { api: openai-chat, baseUrl: "http://127.0.0.1:1" } }
prices: { proxy/own-7b: { input: 0, output: 0 } }
store: memory`;
    expect(check(config).lines.map((line) => /that (\S+) matches/.exec(line)?.[1])).toEqual([
      "anthropic/cluade-*",
      "ollama/*",
      undefined,
    ]);
  });

  test("passes a complete file, and gives the line of what serve would refuse", () => {
    expect(check("routes: { smart: [anthropic/claude-sonnet-4-6] }")).toEqual({
      status: 0,
      lines: ["stormjib.yaml is valid."],
    });
    expect(check("hedge: true\ngateway: { host: 0.0.0.0 }")).toEqual({
      status: 1,
      lines: [expect.stringContaining("stormjib.yaml:2: gateway.keys must be set")],
    });
    expect(check("budgets: [{ usd: 5, per: day }]")).toEqual({
      status: 1,
      lines: [expect.stringContaining("store must be set for a budget on Heroku")],
    });
  });
});

const run = (cwd, ...args) =>
  new Promise((resolve) =>
    execFile(process.execPath, [main(), ...args], { cwd, env: {} }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );

describe("operating a gateway", () => {
  test("a new key works, its call can be looked up, and it stops when a file that is refused lacks it", async () => {
    const a = (await provider()).next({ error: "overloaded" });
    const made = (await run(".", "key", "--tenant", "shop", "--expires", "90d")).stdout;
    const [key, entry] = [/sj-\S+/, /\{ sha256.*\}/].map((pattern) => pattern.exec(made)[0]);
    const config = (...keys) => `${routeTo(a, "gpt-4o")}gateway: { keys: [${keys}] }\n`;
    const { url, folder, save, logged } = await serving(config(entry, "{ key: stays }"));
    const call = (given) => post(url, CHAT, chatBody(), { authorization: `Bearer ${given}` });
    const id = (await call(key)).headers["x-stormjib-call-id"];

    save(`${config("{ key: stays }")}timeZone: "\${UNSET}"`);
    expect(await logged("configuration was refused")).toMatchObject({ alert: "config_refused", status: "firing" });
    expect([(await call(key)).status, (await call("stays")).status]).toEqual([401, 200]);
    save(config("{ key: stays }"));
    await logged("Resolved: The changed configuration");

    const [one, list, none] = await Promise.all([
      run(folder, "calls", id),
      run(folder, "calls", "--tenant", "shop", "--from", "1h", "--json"),
      run(folder, "calls", "no-such-id"),
    ]);
    expect(one.stdout).toMatch(/Tenant +shop.*attempt 1 .*529 overloaded.*wait .*backoff.*attempt 2 .*200 ok/s);
    expect(JSON.parse(list.stdout)).toMatchObject([{ id }]);
    expect(none).toMatchObject({ status: 1, stderr: expect.stringContaining('no call "no-such-id"') });
  });

  test("with its log on a full disk it goes on serving, and stops at SIGTERM", async () => {
    const { folder } = folderWith(routeTo(await provider(), "gpt-4o"));
    const url = await closedUrl();
    const stdio = ["ignore", openSync("/dev/full", "w"), "ignore"];
    const child = spawn(process.execPath, [main(), "serve", "--port", new URL(url).port], {
      cwd: folder,
      env: {},
      stdio,
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    await until(() => post(url).catch(() => false));
    await sleep(250);
    expect((await post(url)).status).toBe(200);
    child.kill("SIGTERM");
    expect(await once(child, "exit")).toEqual([0, null]);
  });

  test("a write to the gateway's own file that finds no room is rejected, and the process goes on to its end", () => {
    const script = `const { openGatewayStore } = await import(process.argv[1]);
      const { notes, close } = openGatewayStore(".");
      const note = { group: "g", name: "n", value: "x".repeat(5e6), forMs: 1000 };
      console.log(await notes.write([note]).catch(() => "rejected"));
      await close();`;
    const node = [process.execPath, "--input-type=module", "-e", script, join(build(), "store/gateway/index.js")];
    const limited = spawnSync("sh", ["-c", 'ulimit -f 1000 && exec "$@"', "sh", ...node], { cwd: temporaryFolder() });
    expect([limited.status, String(limited.stdout)]).toEqual([0, "rejected\n"]);
  });

  test("check --live says its cost first, tries each target once, and fails with any", async () => {
    const a = await provider({ apiKey: "good-key" });
    const at = (api, path, apiKey) => ({ api, baseUrl: a.url + path, apiKey });
    const providers = {
      a: at("anthropic", "", "good-key"),
      g: at("gemini", "", "good-key"),
      o: at("openai", "/v1", "good-key"),
      bad: at("openai", "/v1", "wrong-key"),
      off: { ...at("openai", "/v1", "good-key"), enabled: false },
    };
    const routes = {
      chat: ["a/claude-sonnet-4-6", "g/gemini-2.5-flash", "bad/gpt-4o", "off/gpt-4o"],
      vectors: ["o/text-embedding-3-small", "g/gemini-embedding-001"],
      "claude-*": ["a/claude-*", "a/claude-sonnet-4-6"],
    };
    const { status, stdout } = await run(folderWith(JSON.stringify({ providers, routes })).folder, "check", "--live");
    expect(stdout.slice(stdout.indexOf("Sending")).trim().split("\n")).toEqual([
      expect.stringMatching(/5 in all. That costs at most \$0\.00\d*[1-9]/),
      ...["ok +a/", "ok +g/", "FAILED +bad/gpt-4o +bad_key", "ok +o/", "ok +g/", "not tried: a/claude-\\*"].map(
        (line) => expect.stringMatching(`^${line}`),
      ),
    ]);
    expect([status, a.requests.length, stdout.includes("wrong-key")]).toEqual([1, 5, false]);
  });
});
