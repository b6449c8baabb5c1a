import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { parseAllDocuments } from "yaml";
import { readConfigFile } from "../../src/config/file.js";
import { openGatewayStore } from "../../src/store/gateway/index.js";
import { CHAT, chatBody, get, post } from "../gateway/requests.js";
import { inRepository } from "../processes/build.js";
import { callLogContract } from "../support/call-log-contract.js";
import { gateway } from "../support/doors.js";
import { provider } from "../support/harness.js";
import { temporaryFolder } from "../support/spend-entries.js";
import { RedisServer } from "./redis-server.js";
import { freePort, HOST, startService } from "./support/service.js";

const as = (key) => ({ authorization: `Bearer ${key}` });
const KEYS = {
  adminKey: "admin",
  keys: [
    { key: "red", tenant: "red" },
    { key: "blue", tenant: "blue" },
    { key: "slow", requestsPerMinute: 4 },
  ],
};
const BUDGETS = [{ usd: 10, per: "day" }];
const eventually = (check) => vi.waitFor(check, { interval: 50, timeout: 25_000 });

/** A call under a hard budget is answered, and is in the call log. */
async function expectToWork(url) {
  const { status, headers } = await post(url);
  expect(status).toBe(200);
  const query = `/dashboard/calls?id=${headers["x-stormjib-call-id"]}`;
  await eventually(async () => expect((await get(url, query)).json.calls).toHaveLength(1));
}

describe.for(["redis-server", "valkey-server"])("%s", (program) => {
  const server = new RedisServer(program);
  beforeAll(() => server.start());
  afterAll(() => server.remove());

  callLogContract(() => server.place().url);

  test("two gateways share keys' rates, owners and the call log, and fail closed without it", async () => {
    const a = await provider();
    const options = { store: server.place().url, gateway: KEYS };
    const [one, other] = [(await gateway(a.url, options)).url, (await gateway(a.url, options)).url];
    const statuses = [];
    for (const url of [one, other, one, other, one, other])
      statuses.push((await post(url, CHAT, chatBody(), as("slow"))).status);
    expect(statuses).toEqual([200, 200, 200, 200, 429, 429]);
    await eventually(async () => expect((await get(one, "/dashboard/calls", as("admin"))).json.calls).toHaveLength(6));

    const respond = (url, key, previous?) =>
      post(url, "/v1/responses", { model: "gpt-4o", input: "Hi", previous_response_id: previous }, as(key));
    const { id } = (await respond(one, "red")).json;
    expect([(await respond(other, "blue", id)).status, (await respond(other, "red", id)).status]).toEqual([404, 200]);

    await server.stop();
    const whileDown = [await respond(other, "blue", id), await respond(one, "red", id), await respond(other, "blue")];
    expect(whileDown.map(({ status }) => status)).toEqual([503, 200, 200]);
    expect((await get(one, "/dashboard/state", as("admin"))).json).toMatchObject({ isAlone: true, spend: null });
    await server.start();
    await eventually(async () => expect((await respond(one, "red", whileDown[2].json.id)).status).toBe(404));
    await eventually(async () =>
      expect((await get(one, "/dashboard/calls?outcome=failed", as("admin"))).json.calls).toHaveLength(1),
    );
  });

  test("the Kubernetes manifest's configuration starts a gateway that answers its probes", async () => {
    const manifest = readFileSync(inRepository("examples/gateway/kubernetes.yaml"), "utf8");
    const [configMap, deployment] = parseAllDocuments(manifest).map((document) => document.toJS());
    const file = join(temporaryFolder(), "stormjib.yaml");
    writeFileSync(file, configMap.data["stormjib.yaml"]);
    const { options } = readConfigFile(file, { REDIS_URL: server.place().url, ADMIN_KEY: "admin", APP_KEY: "app" });
    const { url } = await gateway((await provider()).url, { ...options, gateway: { ...options.gateway, host: HOST } });
    const [{ readinessProbe, livenessProbe }] = deployment.spec.template.spec.containers;
    for (const { httpGet } of [readinessProbe, livenessProbe]) expect((await get(url, httpGet.path)).status).toBe(200);
    expect((await post(url, CHAT, chatBody({ model: "smart" }), as("app"))).status).toBe(200);
  });
});

/** A server with no password, configured by these lines. */
async function redisWith(lines, port, ...flags) {
  const folder = temporaryFolder();
  const [file, log] = [join(folder, "redis.conf"), join(folder, "log")];
  writeFileSync(file, [`bind ${HOST}`, `port ${port}`, `dir ${folder}`, `logfile ${log}`, ...lines].join("\n"));
  const said = () => readFileSync(log, "utf8");
  const isReady = async () => /Ready to accept|\+monitor/.test(said());
  const { stop } = await startService({ program: "redis-server", args: [file, ...flags], isReady });
  onTestFinished(stop);
  return { stop, said };
}

test("TLS works with a private authority, and refuses a certificate that it cannot trust", async () => {
  const [key, certificate] = ["key.pem", "certificate.pem"].map((name) => join(temporaryFolder(), name));
  const subject = ["-subj", "/CN=redis", "-addext", `subjectAltName=IP:${HOST}`];
  execFileSync(
    "openssl",
    ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate, ...subject],
    { stdio: "ignore" },
  );
  const port = await freePort();
  await redisWith(
    [`tls-port ${port}`, `tls-cert-file ${certificate}`, `tls-key-file ${key}`, "tls-auth-clients no"],
    0,
  );
  const address = `rediss://${HOST}:${port}`;
  const { url } = await gateway((await provider()).url, { store: `${address}?ca=${certificate}`, budgets: BUDGETS });
  await expectToWork(url);
  await expect(openGatewayStore(address).log.usage()).rejects.toThrow("self-signed certificate");
});

test("through Sentinel it finds the primary, past a sentinel that is gone, and follows a failover", {
  timeout: 60_000,
}, async () => {
  const [primaryPort, replicaPort, sentinelPort, gonePort] = await Promise.all([
    freePort(),
    freePort(),
    freePort(),
    freePort(),
  ]);
  const primary = await redisWith(["repl-diskless-sync-delay 0"], primaryPort);
  const replica = await redisWith([`replicaof ${HOST} ${primaryPort}`], replicaPort);
  await eventually(() => expect(replica.said()).toContain("Finished with success"));
  const watch = [
    `sentinel monitor main ${HOST} ${primaryPort} 1`,
    "sentinel down-after-milliseconds main 500",
    "requirepass guard",
  ];
  const sentinel = await redisWith(watch, sentinelPort, "--sentinel");
  await eventually(() => expect(sentinel.said()).toContain("+slave"));
  const store = `redis://${HOST}:${gonePort}?sentinel=main&sentinels=${HOST}:${sentinelPort}&sentinelPassword=guard`;
  const { url, instance } = await gateway((await provider()).url, { store, budgets: BUDGETS });
  await expectToWork(url);
  await instance.flush();

  await primary.stop();
  await eventually(() => expectToWork(url));
  expect((await get(url, "/dashboard/calls?outcome=ok")).json.calls).toHaveLength(2);
});
