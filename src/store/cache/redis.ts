import { LATE, withTimeLimit } from "../../util/time-limit.js";
import { REPLY_TIMERS, RedisConnection } from "../redis/connection.js";
import { type CacheStore, type PutLimits, sizeOf } from "./cache-store.js";

/** A call waits no longer than this to learn whether it is a hit. */
const GET_TIMEOUT_MS = 1000;
/** So that no script holds Redis up for long. */
const DROPS_AT_ONCE = 1000;

/** KEYS: the keys by expiry, and their sizes with the `total` of those. ARGV[1] starts the key of each value. */
const DROP = `
local function drop(key)
  redis.call("HINCRBY", KEYS[2], "total", 0 - (tonumber(redis.call("HGET", KEYS[2], key)) or 0))
  redis.call("HDEL", KEYS[2], key)
  redis.call("ZREM", KEYS[1], key)
  redis.call("UNLINK", ARGV[1] .. key)
end`;

const PUT_SCRIPT = `${DROP}
local key, value, size, now, expiresAt, lifetime, maxBytes = unpack(ARGV, 2)
drop(key)
for dropped = 0, math.huge do
  local first = redis.call("ZRANGE", KEYS[1], 0, 0, "WITHSCORES")
  if not first[1] then break end
  local fits = redis.call("HGET", KEYS[2], "total") + size <= tonumber(maxBytes)
  if fits and (tonumber(first[2]) > tonumber(now) or dropped >= ${DROPS_AT_ONCE}) then break end
  drop(first[1])
end
redis.call("SET", ARGV[1] .. key, value, "PX", lifetime)
redis.call("ZADD", KEYS[1], expiresAt, key)
redis.call("HSET", KEYS[2], key, size)
redis.call("HINCRBY", KEYS[2], "total", size)`;

/** Returns how many are left. */
const CLEAR_SCRIPT = `${DROP}
for _, key in ipairs(redis.call("ZRANGE", KEYS[1], 0, ${DROPS_AT_ONCE})) do drop(key) end
local left = redis.call("ZCARD", KEYS[1])
if left == 0 then redis.call("DEL", KEYS[2]) end
return left`;

/** On a connection of its own, so that no budget waits behind a large answer. Drops what is nearest to expiring. */
export class RedisCache implements CacheStore {
  readonly #connection: RedisConnection;
  readonly #valuePrefix: string;
  readonly #scriptStart: readonly [keyCount: number, ...keysAndPrefix: string[]];

  constructor(url: string) {
    this.#connection = new RedisConnection(url);
    const prefix = `${this.#connection.prefix}cache:`;
    this.#valuePrefix = `${prefix}answer:`;
    this.#scriptStart = [2, `${prefix}expiries`, `${prefix}sizes`, this.#valuePrefix];
  }

  async get(key: string): Promise<Uint8Array | undefined> {
    const request = this.#connection.request((redis) => redis.getBuffer(this.#valuePrefix + key));
    const value = await withTimeLimit(request, GET_TIMEOUT_MS, REPLY_TIMERS);
    if (value === LATE) throw new Error(`Redis gave no reply within ${GET_TIMEOUT_MS} ms`);
    return value ?? undefined;
  }

  async put(key: string, value: Uint8Array, { now, expiresAt, maxBytes }: PutLimits): Promise<void> {
    const bytes = Buffer.from(value.buffer, value.byteOffset, value.length);
    const values = [key, bytes, sizeOf(value), now, expiresAt, expiresAt - now, maxBytes];
    await this.#connection.request((redis) => redis.eval(PUT_SCRIPT, ...this.#scriptStart, ...values));
  }

  async clear(): Promise<void> {
    while (await this.#connection.request((redis) => redis.eval(CLEAR_SCRIPT, ...this.#scriptStart)));
  }

  close(): void {
    this.#connection.close();
  }
}
