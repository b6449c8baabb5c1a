import { gatewaySettings, passesThrough } from "../../config/defaults.js";
import { DEFAULT_FILE, readConfigFile } from "../../config/file.js";
import type { StormjibOptions } from "../../config/options.js";
import { type Config, optionsSchema } from "../../config/schema.js";
import { validate } from "../../config/validate.js";
import { Access } from "../../gateway/access.js";
import { refuseLoops } from "../../gateway/address.js";
import { Grant } from "../../gateway/grant.js";
import { isEnabled, keyRemedy, priceListOf } from "../../llm/routing/providers.js";
import { type RouteEntry, RouteTable } from "../../llm/routing/route-table.js";
import { listedModels, loadPrices, Prices, priceLine } from "../../spend/prices.js";
import { checkStoreAddress, DEFAULT_FOLDER, defaultFolder, isServer } from "../../store/index.js";
import { type Output, printable, Terminal } from "../terminal.js";
import { isWritable } from "../writable.js";
import { checkStore, checkTargets } from "./live.js";

export interface CheckFlags {
  readonly config?: string;
  readonly strict?: boolean;
  readonly live?: boolean;
}

/** Throws for a file that `serve` would refuse, and otherwise returns the exit status. */
export async function runCheck(
  { config: file = DEFAULT_FILE, strict, live }: CheckFlags,
  output: Output,
): Promise<number> {
  await loadPrices();
  const { options, use } = readConfigFile(file);
  const warnings = use(warningsAbout);
  const verdict = warnings.length === 0 ? "is valid." : `is valid, with ${warnings.length} to look at.`;
  const terminal = new Terminal(output);
  terminal.print(...[...warnings.map((text) => `warning: ${text}`), `${file} ${verdict}`].map(printable));
  const config = validate(optionsSchema, options);
  const proofs = live
    ? [await checkTargets(config, new RouteTable(config), terminal), await checkStore(config, terminal)]
    : [];
  if (proofs.includes(false)) return 1;
  return strict && warnings.length > 0 ? 1 : 0;
}

function warningsAbout(options: StormjibOptions): string[] {
  const config = validate(optionsSchema, options);
  const routes = new RouteTable(config);
  const { providers, entries, wildcardEntries, routedProviders } = routes;
  const gateway = gatewaySettings(options.gateway);
  const { hasKeys } = new Access(gateway);
  refuseLoops(options, gateway.host, gateway.port);
  const store = config.store ?? (config.budgets?.length ? defaultFolder() : DEFAULT_FOLDER);
  checkStoreAddress(store);

  const keyless = providers
    .filter(isEnabled)
    .filter((provider) => config.providers?.[provider.name] || routedProviders.has(provider.name))
    .filter(({ needsKey, apiKey, environmentKey }) => needsKey && !apiKey && !environmentKey)
    .map((provider) => `the provider "${provider.name}" has no key: ${keyRemedy(provider)}.`);
  const prices = new Prices(config.prices);
  const consequence = config.budgets?.some(({ soft }) => !soft) ? "be called under a budget" : "have its cost counted";
  const unpriced = entries
    .filter((entry) => isEnabled(entry.provider) && !isPriced(entry, prices))
    .map(({ name }) => `${name} has no price, so it cannot ${consequence}. Add ${priceLine(name)}`);
  const unmatched = wildcardEntries
    .filter((entry) => isEnabled(entry.provider) && !pricesSomeMatch(entry, prices, Object.keys(config.prices ?? {})))
    .map(
      ({ name, provider }) =>
        `no model that ${name} matches has a price, so none can ${consequence}. For each, add ${priceLine(`${provider.name}/MODEL`)}`,
    );
  const closed =
    hasKeys && !gateway.adminKey ? ["with no gateway.adminKey, nobody can read the dashboard or /metrics."] : [];
  const isUnwritable = store !== "memory" && !isServer(store) && !isWritable(store);
  const unwritable = isUnwritable ? [`the store ${JSON.stringify(store)} cannot be written by this user, here.`] : [];
  const expired = gateway.keys.flatMap((key, index) =>
    new Grant(key).expiry ? `gateway.keys[${index}] has expired.` : [],
  );
  return [
    ...new Set([
      ...keyless,
      ...expired,
      ...unpriced,
      ...unmatched,
      ...unknownModels(config, routes),
      ...closed,
      ...unwritable,
    ]),
  ];
}

/** The models that keys are held to, and that a call would get a 404 for. */
function unknownModels(config: Config, routes: RouteTable): string[] {
  if (passesThrough(config)) return [];
  const { gateway } = config;
  const isKnown = (model: string) => model.endsWith("*") || routes.resolve(model, undefined) !== undefined;
  return (gateway?.keys ?? []).flatMap(({ models = [] }, index) =>
    models
      .filter((model) => !isKnown(model))
      .map((model) => `gateway.keys[${index}].models has "${model}", which is neither a route nor provider/model.`),
  );
}

function isPriced({ name, model, provider }: RouteEntry, prices: Prices): boolean {
  const { origin, host } = provider;
  const priceList = priceListOf(provider, host.apis(model)[0]);
  return prices.rates({ name, model, origin, priceList }, undefined, undefined, Date.now()) !== null;
}

/** Which models a wildcard will be asked for is not known, but it may be plain that none of them could be priced. */
function pricesSomeMatch(entry: RouteEntry, prices: Prices, configured: readonly string[]): boolean {
  const { name, origin, host } = entry.provider;
  const [prefix = "", ...rest] = entry.model.split("*");
  const priceList = host.compatible ? host.priceList : priceListOf(entry.provider, host.apis(prefix)[0]);
  const own = configured.flatMap((key) =>
    key.startsWith(`${name}/`) ? key.slice(name.length + 1) : key.includes("/") ? [] : key,
  );
  return [...own, ...listedModels({ name, model: prefix, origin, priceList })]
    .filter((model) => model.startsWith(prefix) && model.endsWith(rest.at(-1) ?? ""))
    .some((model) => isPriced({ ...entry, name: `${name}/${model}`, model }, prices));
}
