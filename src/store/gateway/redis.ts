import { RedisConnection } from "../redis/connection.js";
import {
  type GatewayStore,
  KIND_LENGTH,
  LAST,
  type LogTables,
  type Note,
  type Notes,
  type Range,
  type Row,
  SHARES_LISTED,
} from "./tables.js";

/** Budgets stop when Redis is full, so the log keeps to this share of its `maxmemory`. */
const SHARE_OF_MEMORY = 0.25;

/** KEYS: the calls, the index, the weights and the size. ARGV: 1 to add or -1 to remove, then six for each row. */
const CHANGE_SCRIPT = `
local sign, bytes = tonumber(ARGV[1]), 0
for i = 2, #ARGV, 6 do
  local id, share = ARGV[i], ARGV[i + 3]
  local changed = sign > 0 and redis.call("HSETNX", KEYS[1], id, ARGV[i + 1]) or redis.call("HDEL", KEYS[1], id)
  if changed == 1 then
    bytes = bytes + sign * ARGV[i + 2]
    local weight = tonumber(redis.call("ZINCRBY", KEYS[3], sign * ARGV[i + 4], share))
    if weight <= 0 then redis.call("ZREM", KEYS[3], share) end
    for entry in string.gmatch(ARGV[i + 5], "%S+") do
      if sign > 0 then redis.call("ZADD", KEYS[2], 0, entry) else redis.call("ZREM", KEYS[2], entry) end
    end
  end
end
redis.call("INCRBY", KEYS[4], bytes)`;

/** Skips from each kind of the scope in ARGV to the next. */
const KINDS_SCRIPT = `
local scope, kinds, after = ARGV[1], {}, ""
while true do
  local entry = redis.call("ZRANGEBYLEX", KEYS[1], "[" .. scope .. after, "(" .. scope .. "${LAST}", "LIMIT", 0, 1)[1]
  if not entry then return kinds end
  kinds[#kinds + 1] = string.sub(entry, #scope + 1, #scope + ${KIND_LENGTH})
  after = kinds[#kinds] .. "${LAST}"
end`;

/** KEYS: the groups. ARGV: for each, a command, a name, a value and how long it lasts. */
const NOTES_SCRIPT = `
for i, group in ipairs(KEYS) do
  redis.call(ARGV[4 * i - 3], group, ARGV[4 * i - 2], ARGV[4 * i - 1])
  redis.call("PEXPIRE", group, ARGV[4 * i])
end`;

/** Keys of its own, on connections of its own, so that no reservation queues behind the log. */
export function inRedis(url: string): GatewayStore {
  const connections = [new RedisConnection(url), new RedisConnection(url)] as const;
  return {
    log: new RedisLog(connections[0]),
    notes: new RedisNotes(connections[1]),
    async close() {
      for (const connection of connections) connection.close();
    },
  };
}

class RedisLog implements LogTables {
  readonly #connection: RedisConnection;
  readonly #keys: Readonly<Record<"calls" | "index" | "weights" | "size", string>>;

  constructor(connection: RedisConnection) {
    const key = (name: string) => `${connection.prefix}log:${name}`;
    this.#connection = connection;
    this.#keys = { calls: key("calls"), index: key("index"), weights: key("weights"), size: key("size") };
  }

  add(rows: readonly Row[]) {
    return this.#change(rows, 1);
  }

  remove(rows: readonly Row[]) {
    return this.#change(rows, -1);
  }

  async values(ids: readonly string[]) {
    if (ids.length === 0) return [];
    const values = await this.#connection.request((redis) => redis.hmget(this.#keys.calls, ...ids));
    return values.map((value) => value ?? undefined);
  }

  kinds(scope: string) {
    return this.#connection.request(
      (redis) => redis.eval(KINDS_SCRIPT, 1, this.#keys.index, scope) as Promise<string[]>,
    );
  }

  async positions({ scope, kinds, from, to, limit, isNewestFirst }: Range) {
    const { index } = this.#keys;
    const entries = await this.#connection.request((redis) =>
      Promise.all(
        kinds.map((kind) => {
          const [low, high] = [`[${scope}${kind}${from}`, `(${scope}${kind}${to}`];
          return isNewestFirst
            ? redis.zrevrangebylex(index, high, low, "LIMIT", 0, limit)
            : redis.zrangebylex(index, low, high, "LIMIT", 0, limit);
        }),
      ),
    );
    return entries.flat().map((entry) => entry.slice(scope.length + KIND_LENGTH));
  }

  async usage() {
    const [size, heaviest, memory] = await this.#connection.request((redis) =>
      Promise.all([
        redis.get(this.#keys.size),
        redis.zrevrange(this.#keys.weights, 0, SHARES_LISTED - 1, "WITHSCORES"),
        // A user's permissions may leave this command out.
        redis.info("memory").catch(() => ""),
      ]),
    );
    const shares = heaviest.flatMap((share, at) => (at % 2 ? [] : [[share, Number(heaviest[at + 1])] as const]));
    const maxMemory = Number(/^maxmemory:(\d+)/m.exec(memory)?.[1]) || Infinity;
    return { bytes: Number(size), room: SHARE_OF_MEMORY * maxMemory, shares };
  }

  async #change(rows: readonly Row[], sign: 1 | -1): Promise<void> {
    const args = rows.flatMap(({ id, value, bytes, share, weight, scopes, kind, position }) => {
      const entries = scopes.map((scope) => scope + kind + position).join(" ");
      return [id, sign > 0 ? value : "", bytes, share, weight, entries];
    });
    const { calls, index, weights, size } = this.#keys;
    await this.#connection.request((redis) => redis.eval(CHANGE_SCRIPT, 4, calls, index, weights, size, sign, ...args));
  }
}

class RedisNotes implements Notes {
  readonly #connection: RedisConnection;

  constructor(connection: RedisConnection) {
    this.#connection = connection;
  }

  async write(notes: readonly Note[]) {
    const keys = notes.map(({ group }) => this.#key(group));
    const args = notes.flatMap((note) => [note.keepsFirst ? "HSETNX" : "HSET", note.name, note.value, note.forMs]);
    await this.#connection.request((redis) => redis.eval(NOTES_SCRIPT, keys.length, ...keys, ...args));
  }

  read(groups: readonly string[]) {
    return this.#connection.request((redis) => Promise.all(groups.map((group) => redis.hgetall(this.#key(group)))));
  }

  #key(group: string): string {
    return `${this.#connection.prefix}notes:${group}`;
  }
}
