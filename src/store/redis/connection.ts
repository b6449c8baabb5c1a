import type { Redis } from "ioredis";
import { messageOf } from "../../core/errors.js";
import { systemClock } from "../../util/clock.js";
import { ON_WORKERS } from "../../util/runtime.js";
import { toCompletion } from "../../util/scope.js";
import { LATE, type Timers, withTimeLimit } from "../../util/time-limit.js";
import { readRedisUrl, type ServerOptions } from "./url.js";

/** For connecting and getting the reply, together. */
const REQUEST_LIMIT_MS = 2000;

/** These fire after I/O, so a reply that arrived while the event loop was blocked does not time out. */
export const REPLY_TIMERS: Timers = {
  after: (ms, sleeper) => systemClock.after(ms, { wake: () => setImmediate(() => sleeper.wake()) }),
  cancel: systemClock.cancel,
};

/**
 * One connection to Redis or Valkey, made when a request needs it and dropped on any error. It never resends a
 * command, since only the caller knows whether that is safe, and it keeps the process alive only during a request.
 */
export class RedisConnection {
  /** Starts every key. Its braces are a hash tag, which keeps all keys in one slot. */
  readonly prefix: string;
  readonly #address: string;
  readonly #options: ServerOptions;
  #client: SocketClient | undefined;

  /** Throws on a bad URL, without quoting it. */
  constructor(url: string) {
    const { prefix, address, options } = readRedisUrl(url);
    this.prefix = `{${prefix}}:`;
    this.#address = address;
    this.#options = options;
  }

  /** Rejects if there is no reply in time. The commands may then have run, or may run yet. */
  request<Reply>(send: (redis: Redis) => Promise<Reply>): Promise<Reply> {
    return toCompletion(this.#request(send));
  }

  async #request<Reply>(send: (redis: Redis) => Promise<Reply>): Promise<Reply> {
    const { Redis } = await import("ioredis");
    const isOpen = this.#client && this.#client.redis.status !== "end";
    const client = (isOpen && this.#client) || new SocketClient(Redis, this.#options);
    // On Workers a socket serves only the request that opened it.
    if (!ON_WORKERS) this.#client = client;
    try {
      const reply = await withTimeLimit(client.ready.then(send), REQUEST_LIMIT_MS, REPLY_TIMERS);
      if (reply === LATE) throw new Error(`no reply within ${REQUEST_LIMIT_MS} ms`);
      return reply;
    } catch (error) {
      if (this.#client === client) this.close();
      // No `cause`: the errors of ioredis carry their command's arguments, and so the password.
      throw new Error(`Redis at ${this.#address} cannot be used: ${this.#redact(messageOf(client.error ?? error))}`);
    } finally {
      if (ON_WORKERS) client.destroy();
    }
  }

  /** The next request connects again. */
  close(): void {
    this.#client?.destroy();
    this.#client = undefined;
  }

  #redact(message: string): string {
    const secrets = [this.#options.password, this.#options.sentinelPassword];
    return secrets.reduce<string>((text, secret) => (secret ? text.replaceAll(secret, "***") : text), message);
  }
}

/** A client that lasts for one socket. */
class SocketClient {
  readonly redis: Redis;
  readonly ready: Promise<Redis>;
  /** The first error, which causes any later ones. */
  error: unknown;

  constructor(Client: typeof Redis, options: ServerOptions) {
    this.redis = new Client({
      ...options,
      lazyConnect: true,
      retryStrategy: null,
      sentinelRetryStrategy: () => null,
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      disconnectTimeout: 0,
      // What every version of Redis and Valkey, and every proxy, speaks.
      protocol: 2,
      // Each is a round trip, which on Workers every request would make.
      ...(ON_WORKERS && { enableReadyCheck: false, disableClientInfo: true }),
      maintNotifications: "disabled",
    });
    this.redis.on("error", (error) => (this.error ??= error));
    this.ready = this.redis.connect().then(() => {
      // Where it cannot select the database, ioredis reports that and carries on in database 0.
      if (this.error) throw this.error;
      this.redis.stream.unref();
      return this.redis;
    });
  }

  destroy(): void {
    if (this.redis.status !== "end") this.redis.disconnect();
  }
}
