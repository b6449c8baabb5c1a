import { type CallSettings, callSettings } from "../../config/defaults.js";
import type { CallConfig, Config } from "../../config/schema.js";

/** The settings of each client on each route. Calls that have the same ones get the same object. */
export class SettingsTable {
  readonly #config: Config;
  readonly #byClient = new WeakMap<CallConfig, Map<CallConfig | undefined, CallSettings>>();

  constructor(config: Config) {
    this.#config = config;
  }

  for(route: CallConfig | undefined, client: CallConfig | undefined): CallSettings {
    const owner = client ?? this.#config;
    const byRoute = this.#byClient.get(owner) ?? new Map<CallConfig | undefined, CallSettings>();
    const known = byRoute.get(route);
    if (known) return known;
    const settings = callSettings(this.#config, route, client);
    this.#byClient.set(owner, byRoute.set(route, settings));
    return settings;
  }
}
