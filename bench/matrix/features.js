import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";

const budgets = [{ usd: 1_000_000, per: "day" }];

export const HAS_REDIS = !spawnSync("redis-server", ["--version"]).error;

/** Each gives the options and variables that switch it on. */
export const features = {
  defaults: () => ({}),
  "a budget in memory": () => ({ options: { budgets, store: "memory" } }),
  "a budget on lmdb": ({ folder }) => ({ options: { budgets, store: folder } }),
  "a budget on Redis": ({ redis }) => ({ options: { budgets, store: redis } }),
  "traces and metrics": ({ collector }) => ({ env: { OTEL_EXPORTER_OTLP_ENDPOINT: collector } }),
  "hedging, continuing": () => ({ options: { hedge: true, stream: { recover: "continue" } } }),
};

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function startRedis() {
  const placeholder = createServer();
  const port = await listening(placeholder);
  await once(placeholder.close(), "close");
  const redis = spawn("redis-server", ["--bind", "127.0.0.1", "--port", port, "--save", ""]);
  process.on("exit", () => redis.kill());
  for await (const line of createInterface(redis.stdout)) if (line.includes("Ready to accept")) break;
  return { url: `redis://127.0.0.1:${port}`, stop: () => redis.kill() };
}

/** A collector that takes everything, and the `redis-server` on PATH if there is one. */
export async function startServices() {
  const collector = createServer((request, response) => request.resume().on("end", () => response.end()));
  const redis = HAS_REDIS ? await startRedis() : undefined;
  return {
    collector: `http://127.0.0.1:${await listening(collector)}`,
    redis: redis?.url,
    close() {
      collector.close();
      redis?.stop();
    },
  };
}
