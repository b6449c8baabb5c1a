import { periodOf, zeroSums } from "../accounting.js";
import { PAGE_LENGTH, type Pages } from "../pages.js";
import type { Period } from "../store.js";
import type { RedisConnection } from "./connection.js";
import { EVERYONE } from "./operations.js";

/** Each field of a hash is one part of a row. */
export class RedisPages implements Pages {
  readonly #connection: RedisConnection;

  constructor(connection: RedisConnection) {
    this.#connection = connection;
  }

  async *totals(day: string) {
    for await (const cells of this.#scan(`totals:${day}`)) {
      yield cells.map(({ name, column, amount }) => {
        const [model, tenant] = JSON.parse(name) as [string, string];
        return Object.assign(zeroSums(), { day, model, tenant, [column]: amount });
      });
    }
  }

  async *tenants(day: string, per: Period) {
    for await (const cells of this.#scan(`balances:${periodOf(day, per)}`)) {
      yield cells
        .filter(({ name, amount }) => name !== EVERYONE && amount > 0)
        .map(({ name, column, amount }) => ({ tenant: JSON.parse(name), spent: 0, reserved: 0, [column]: amount }));
    }
  }

  async *#scan(name: string) {
    const key = this.#connection.prefix + name;
    let cursor = "0";
    do {
      const [next, flat] = await this.#connection.request((redis) => redis.hscan(key, cursor, "COUNT", PAGE_LENGTH));
      cursor = next;
      yield flat.flatMap((field, at) => {
        const space = field.indexOf(" ");
        return at % 2
          ? []
          : { column: field.slice(0, space), name: field.slice(space + 1), amount: Number(flat[at + 1]) };
      });
    } while (cursor !== "0");
  }
}
