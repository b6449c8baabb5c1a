import type { Redis } from "ioredis";
import { LATE, withTimeLimit } from "../../util/time-limit.js";
import type { Delay, Fleet, SharedLimit } from "../fleet.js";
import { REPLY_TIMERS, RedisConnection } from "./connection.js";

/** An attempt waits no longer than this to be admitted by the fleet. */
const ADMIT_TIMEOUT_MS = 500;
const RECHECK_MS = 2000;
/** How far ahead of its schedule a limit may run, to make up for late timers. */
const BURST_MS = 100;

/**
 * Each limit is the time at which all that has been admitted will have passed through it, by Redis's own clock.
 * KEYS: the pause, then the limits. ARGV: "admit" or "correct", then each limit's cost in milliseconds.
 */
const LIMITS_SCRIPT = `
local time = redis.call("TIME")
local now = time[1] * 1000 + time[2] / 1000
local due = {}
for i = 2, #KEYS do due[i] = math.max(now, tonumber(redis.call("GET", KEYS[i])) or 0) end
if ARGV[1] == "admit" then
  local pause = redis.call("PTTL", KEYS[1])
  if pause > 0 then return { pause, 1 } end
  local wait = 0
  for i = 2, #KEYS do wait = math.max(wait, due[i] - now - ${BURST_MS}) end
  if wait > 0 then return { math.ceil(wait), 0 } end
end
for i = 2, #KEYS do
  local at = due[i] + tonumber(ARGV[i])
  if at > now then redis.call("SET", KEYS[i], string.format("%.3f", at), "PX", math.ceil(at - now))
  else redis.call("DEL", KEYS[i]) end
end
return { 0, 0 }`;

/** As a limit is, but it may run a whole minute ahead. ARGV: one request's cost in milliseconds. */
const RATE_SCRIPT = `
local time = redis.call("TIME")
local now, cost = time[1] * 1000 + time[2] / 1000, tonumber(ARGV[1])
local due = math.max(now, tonumber(redis.call("GET", KEYS[1])) or 0) + cost
local wait = due - now - math.max(60000, cost)
if wait > 0.01 then return math.ceil(wait) end
redis.call("SET", KEYS[1], string.format("%.3f", due), "PX", math.ceil(due - now))
return 0`;

const PAUSE_SCRIPT = `if redis.call("PTTL", KEYS[1]) < tonumber(ARGV[1]) then redis.call("SET", KEYS[1], "", "PX", ARGV[1]) end`;

const SWAP_SCRIPT = `
local before = redis.call("GET", KEYS[1])
redis.call("SET", KEYS[1], ARGV[1], "PX", ARGV[2])
return before`;

export class RedisFleet implements Fleet {
  readonly #connection: RedisConnection;
  #downUntil = 0;

  constructor(url: string) {
    this.#connection = new RedisConnection(url);
  }

  async admit(target: string, limits: readonly SharedLimit[], tokens: number): Promise<Delay | undefined> {
    const request = this.#limits("admit", target, limits, { requests: 1, tokens });
    const reply = await withTimeLimit(request, ADMIT_TIMEOUT_MS, REPLY_TIMERS);
    if (reply === LATE || reply === undefined) return undefined;
    const [ms, isPause] = reply as [number, number];
    return ms > 0 ? { ms, isPause: isPause === 1 } : undefined;
  }

  correct(target: string, limits: readonly SharedLimit[], tokens: number): void {
    if (limits.some(({ unit }) => unit === "tokens"))
      void this.#limits("correct", target, limits, { requests: 0, tokens });
  }

  async spendRequest(name: string, perMinute: number): Promise<number | undefined> {
    const key = `${this.#key(name)}:rate`;
    const request = this.#tryRequest((redis) => redis.eval(RATE_SCRIPT, 1, key, 60_000 / perMinute));
    const reply = await withTimeLimit(request, ADMIT_TIMEOUT_MS, REPLY_TIMERS);
    return typeof reply === "number" ? reply : undefined;
  }

  pause(target: string, ms: number): void {
    void this.#tryRequest((redis) =>
      redis.eval(PAUSE_SCRIPT, 1, `${this.#key(target)}:pause`, Math.ceil(Math.min(ms, 2 ** 31))),
    );
  }

  async isNews(name: string, state: string, forMs: number): Promise<boolean> {
    const key = `${this.#key(name)}:state`;
    return (await this.#tryRequest((redis) => redis.eval(SWAP_SCRIPT, 1, key, state, Math.ceil(forMs)))) !== state;
  }

  close(): void {
    this.#connection.close();
  }

  #limits(
    action: string,
    target: string,
    limits: readonly SharedLimit[],
    amounts: Record<SharedLimit["unit"], number>,
  ): Promise<unknown> {
    const key = this.#key(target);
    const counted = limits.filter(({ unit }) => amounts[unit] !== 0);
    const keys = [`${key}:pause`, ...counted.map(({ unit, perMinute }) => `${key}:${unit}:${perMinute}`)];
    const costsMs = counted.map(({ unit, perMinute }) => (60_000 * amounts[unit]) / perMinute);
    return this.#tryRequest((redis) => redis.eval(LIMITS_SCRIPT, keys.length, ...keys, action, ...costsMs));
  }

  #key(name: string): string {
    const digest = process.getBuiltinModule("node:crypto").hash("sha256", name, "base64url");
    return `${this.#connection.prefix}fleet:${digest}`;
  }

  /** `undefined` while Redis is down. It is then tried by one request every so often. */
  async #tryRequest<Reply>(send: (redis: Redis) => Promise<Reply>): Promise<Reply | undefined> {
    const now = performance.now();
    if (now < this.#downUntil) return undefined;
    if (this.#downUntil > 0) this.#downUntil = now + RECHECK_MS;
    try {
      const reply = await this.#connection.request(send);
      this.#downUntil = 0;
      return reply;
    } catch {
      this.#downUntil = performance.now() + RECHECK_MS;
      return undefined;
    }
  }
}
