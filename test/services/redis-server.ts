import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { freePort, HOST, type Service, startService } from "./support/service.js";

export const PASSWORD = "s3cret/@pass";

/** A real `redis-server` that keeps its port and its data when it is stopped and started again. */
export class RedisServer {
  readonly #folder = mkdtempSync(join(tmpdir(), "stormjib-redis-"));
  #service: Service | undefined;
  #places = 0;
  port = 0;

  constructor(readonly program = "redis-server") {}

  async start(): Promise<void> {
    this.port ||= await freePort();
    this.#service ??= await startService({
      program: this.program,
      condaPackage: this.program,
      args: [
        ...["--bind", HOST, "--port", `${this.port}`, "--requirepass", PASSWORD],
        ...["--dir", this.#folder, "--appendonly", "yes", "--save", ""],
      ],
      isReady: async () => (await this.call("PING")) === "PONG",
    });
  }

  async stop(): Promise<void> {
    await this.#service?.stop();
    this.#service = undefined;
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.#folder, { recursive: true });
  }

  /** An empty store on this server. */
  place(): { url: string; prefix: string } {
    const name = `test-${++this.#places}`;
    return {
      url: `redis://:${encodeURIComponent(PASSWORD)}@${HOST}:${this.port}?prefix=${name}`,
      prefix: `{${name}}:`,
    };
  }

  async call(command: string, ...args: (string | number)[]): Promise<unknown> {
    const redis = new Redis({ host: HOST, port: this.port, password: PASSWORD, retryStrategy: null });
    redis.on("error", () => {});
    try {
      return await redis.call(command, ...args);
    } finally {
      redis.disconnect();
    }
  }
}
