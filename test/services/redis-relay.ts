import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { HOST } from "./support/service.js";

/** Stands between a store and its Redis, and spoils the next exchange on request. */
export async function startRelay(redisUrl: string) {
  const url = new URL(redisUrl);
  const redisPort = Number(url.port);
  const sockets: Socket[] = [];
  let fault: "lose reply" | "delay request" | undefined;
  let delayed: { bytes: Buffer; redis: Socket } | undefined;

  const server = createServer((client) => {
    const redis = connect(redisPort, HOST);
    for (const socket of [client, redis]) sockets.push(socket.on("error", () => {}));
    client.on("data", (bytes) => {
      if (fault !== "delay request") return void redis.write(bytes);
      delayed = { bytes, redis };
      fault = undefined;
    });
    redis.on("data", (bytes) => {
      if (fault !== "lose reply") return void client.write(bytes);
      client.destroy();
      fault = undefined;
    });
  });
  await once(server.listen(0, HOST), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });

  url.port = `${(server.address() as AddressInfo).port}`;
  return {
    url: url.href,
    spoilNext(kind: typeof fault): void {
      fault = kind;
    },
    /** Resolves when Redis has answered the request that was held back. */
    async deliverDelayed(): Promise<void> {
      if (!delayed) throw new Error("No request was delayed.");
      delayed.redis.write(delayed.bytes);
      await once(delayed.redis, "data");
    },
  };
}
