import { messageOf } from "../../core/errors.js";
import { HELD, HISTORY_LENGTH, hasMoney, periodOf, zeroSums } from "../accounting.js";
import { type Backend, type Batch, FORMAT, wrongFormat } from "../backend.js";
import type { Account, Admission, Charge, Period, TaggedTotal, Total } from "../store.js";
import { COMMIT_SCRIPT } from "./commit-script.js";
import { RedisConnection } from "./connection.js";
import { EVERYONE, encodeOperation, fieldOf } from "./operations.js";
import { RedisPages } from "./pages.js";

type Names = [model: string, tenant: string];
type AdmissionReply = ["held"] | [kind: "wait" | "over", ceilingIndex: number, spent: string, reserved: string];

/** Spend in Redis or Valkey, for any number of machines. */
export class RedisBackend implements Backend {
  readonly isSynchronous = false;
  readonly pages: RedisPages;
  readonly #connection: RedisConnection;
  /** Made at the first commit, since Workers gives no random numbers outside a request. */
  #owner: string | undefined;
  readonly #scriptHash = process.getBuiltinModule("node:crypto").createHash("sha1").update(COMMIT_SCRIPT).digest("hex");

  constructor(url: string) {
    this.#connection = new RedisConnection(url);
    this.pages = new RedisPages(this.#connection);
  }

  commit({ number, leaseMs, operations }: Batch): Promise<Admission[]> {
    this.#owner ??= crypto.randomUUID();
    const args = [this.#key("format"), this.#owner, number, leaseMs, JSON.stringify(operations.map(encodeOperation))];
    return this.#connection.request(async (redis) => {
      const reply = await redis.evalsha(this.#scriptHash, 1, ...args).catch((error) => {
        if (!messageOf(error).startsWith("NOSCRIPT")) throw error;
        return redis.eval(COMMIT_SCRIPT, 1, ...args);
      });
      const [format, ...admissions] = reply as [string, ...AdmissionReply[]];
      if (format !== `${FORMAT}`) throw new Error(wrongFormat(format));
      return admissions.map(admissionOf);
    });
  }

  balances(day: string, accounts: readonly Account[]) {
    return this.#connection.request((redis) =>
      Promise.all(
        accounts.map(async ({ per, tenant }) => {
          const fields = [`spent ${fieldOf(tenant)}`, `reserved ${fieldOf(tenant)}`];
          const [spent, reserved] = await redis.hmget(this.#key(`balances:${periodOf(day, per)}`), ...fields);
          return { spent: Number(spent), reserved: Number(reserved) };
        }),
      ),
    );
  }

  async tenants(day: string, per: Period) {
    const rows = await this.#rows(`balances:${periodOf(day, per)}`, () => ({ spent: 0, reserved: 0 }));
    rows.delete(EVERYONE);
    return [...rows].map(([name, balance]) => ({ tenant: JSON.parse(name) as string, ...balance })).filter(hasMoney);
  }

  totals(from: string, to: string): Promise<Total[]> {
    return this.#daily("totals", from, to, ([model, tenant]: Names) => ({ model, tenant }));
  }

  taggedTotals(from: string, to: string): Promise<TaggedTotal[]> {
    const read = ([[model, tenant], tags]: [Names, TaggedTotal["tags"]]) => ({ model, tenant, tags });
    return this.#daily("tagged", from, to, read);
  }

  async history(limit: number) {
    const last = Math.min(limit, HISTORY_LENGTH) - 1;
    const records = await this.#connection.request((redis) => redis.lrange(this.#key("history"), 0, last));
    return records.map((record) => JSON.parse(record) as Charge);
  }

  async close(): Promise<void> {
    this.#connection.close();
  }

  #key(name: string): string {
    return this.#connection.prefix + name;
  }

  /** A day at a time, so that a long report does not hold up the commits that share its connection. */
  async #daily<Name, Key>(table: string, from: string, to: string, keyOf: (name: Name) => Key) {
    const days = await this.#connection.request((redis) => redis.zrangebylex(this.#key("days"), `[${from}`, `[${to}`));
    const totals = [];
    for (const day of days)
      for (const [name, sums] of await this.#rows(`${table}:${day}`, zeroSums))
        totals.push({ day, ...keyOf(JSON.parse(name)), ...sums });
    return totals;
  }

  /** Reads a hash whose fields are a column, a space and a row's name. */
  async #rows<Row extends object>(key: string, blank: () => Row): Promise<Map<string, Row>> {
    const fields = await this.#connection.request((redis) => redis.hgetall(this.#key(key)));
    const rows = new Map<string, Row>();
    for (const [field, amount] of Object.entries(fields)) {
      const space = field.indexOf(" ");
      const name = field.slice(space + 1);
      rows.set(name, Object.assign(rows.get(name) ?? blank(), { [field.slice(0, space)]: Number(amount) }));
    }
    return rows;
  }
}

function admissionOf(reply: AdmissionReply): Admission {
  if (reply[0] === "held") return HELD;
  const [kind, ceilingIndex, spent, reserved] = reply;
  return { kind, ceilingIndex, balance: { spent: Number(spent), reserved: Number(reserved) } };
}
