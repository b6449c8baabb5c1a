// Runs the installed commands through each package that is bundled into them.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createHttp2Server } from "node:http2";
import { DEFAULT_TEXT, startProvider } from "stormjib/testing";

const provider = await startProvider();
const providers = { openai: { baseUrl: `${provider.url}/v1`, apiKey: "made-up" } };
writeFileSync("stormjib.yaml", JSON.stringify({ providers, budgets: [{ usd: 100, per: "day" }] }));

const stormjib = (args, env) =>
  spawn(process.execPath, ["node_modules/.bin/stormjib", ...args], {
    env: { PATH: process.env.PATH, ...env },
    stdio: ["ignore", "ignore", "inherit"],
  });

async function listening(server) {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return server.address().port;
}

async function freePort() {
  const server = createServer();
  const port = await listening(server);
  await once(server.close(), "close");
  return port;
}

for (const protocol of ["http/protobuf", "http/json", "grpc"]) {
  const paths = [];
  const collector = (protocol === "grpc" ? createHttp2Server : createServer)((request, response) => {
    paths.push(request.url);
    if (protocol === "grpc") response.addTrailers({ "grpc-status": "0" });
    request.resume().on("end", () => response.end(protocol === "grpc" ? new Uint8Array(5) : undefined));
  });
  const port = await freePort();
  const gateway = stormjib(["serve", "--port", `${port}`], {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${await listening(collector)}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
  });
  try {
    const url = `http://127.0.0.1:${port}`;
    while (gateway.exitCode === null && !(await fetch(url).catch(() => {})))
      await new Promise((r) => setTimeout(r, 50));
    assert.equal((await fetch(`${url}/dashboard/app.js`)).status, 200);
    const response = await fetch(`${url}/v1/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ model: "openai/gpt-4o", messages: [{ role: "user", content: "Hello" }] }),
    });
    assert.equal((await response.json()).choices[0].message.content, DEFAULT_TEXT);
  } finally {
    gateway.kill();
  }
  await once(gateway, "exit");
  assert.match(paths.sort().join(), /metrics.*trace/, protocol);
}

writeFileSync("in.jsonl", '{"prompt":"Hello"}\n');
assert.deepEqual(await once(stormjib(["batch", "in.jsonl", "--model", "openai/gpt-4o", "-o", "out.jsonl"]), "exit"), [
  0,
  null,
]);
assert.ok(readFileSync("out.jsonl", "utf8").includes(DEFAULT_TEXT));

// So is the agent that reaches a proxy.
const tunnels = [];
const proxy = createServer((request, response) => response.end(`${tunnels.push(request.url)}`));
proxy.on("connect", (request, socket) => {
  tunnels.push(request.url);
  socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
});
process.env.HTTP_PROXY = process.env.http_proxy = `http://127.0.0.1:${await listening(proxy)}`;
process.env.NO_PROXY = process.env.no_proxy = "";
const { createStormjib } = await import("stormjib");
const jib = createStormjib({ retry: { maxAttempts: 1 }, timeouts: { call: "2s" } });
await jib.fetch(`${provider.url}/v1/models`);
assert.ok(tunnels.length > 0);
await provider.close();
