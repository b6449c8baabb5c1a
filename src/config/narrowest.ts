import { isPlainObject } from "./validate.js";

/**
 * The one rule for settings: the narrowest wins, key by key, and a list is taken whole. From the widest, the layers are
 * the instance, a provider, a route, one of its targets, and a client.
 */
export function narrowest<Settings extends object>(...layers: readonly (Settings | undefined)[]): Settings {
  const merged: Record<string, unknown> = {};
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer ?? {}))) {
    const wider = merged[key];
    if (value === undefined) continue;
    merged[key] = isPlainObject(value) && isPlainObject(wider) ? narrowest(wider as object, value as object) : value;
  }
  return merged as Settings;
}
