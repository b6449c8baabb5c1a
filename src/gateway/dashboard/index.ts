import type { Instance } from "../../instance.js";
import type { Page } from "../gateway.js";

/** The dashboard's pages and data. */
export class Dashboard {
  readonly #instance: Instance;

  constructor(instance: Instance) {
    this.#instance = instance;
  }

  async get(pathname: string): Promise<Page | undefined> {
    if (pathname !== "/dashboard/state") return undefined;
    return { type: "application/json", body: JSON.stringify({ stats: this.#instance.stats.read() }) };
  }
}
