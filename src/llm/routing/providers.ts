import { CREDENTIAL_HEADERS } from "../../apis/headers.js";
import type { Host, Signer } from "../../apis/host.js";
import { HOSTS, PREDEFINED_PROVIDERS } from "../../apis/hosts.js";
import { NAMED_HOSTS } from "../../apis/openai/compatible/hosts.js";
import type { WireApi } from "../../apis/wire-api.js";
import { type TargetSettings, targetSettings } from "../../config/defaults.js";
import { API_NAMES, type TokenSource } from "../../config/options.js";
import type { Config } from "../../config/schema.js";
import { invalidOptions } from "../../config/validate.js";

export interface Provider {
  readonly name: string;
  readonly host: Host;
  readonly origin: string;
  /** With no slash at its end. */
  readonly basePath: string;
  readonly apiKey: string | TokenSource | undefined;
  readonly headers: Readonly<Record<string, string>>;
  /** The key in the environment, which only the vendor's own host or a predefined provider is given. */
  readonly environmentKey: string | undefined;
  /** Nothing but a key will get an answer here. */
  readonly needsKey: boolean;
  /** Signs a request for which there is no key. */
  readonly signer: Signer | undefined;
  /** The same provider at its host's other endpoint. */
  readonly second: Provider | undefined;
  readonly config: ProviderConfig;
  readonly settings: TargetSettings;
}

type ProviderConfig = NonNullable<Config["providers"]>[string];

/** A provider that is known by name exists only once it is `mentioned`, since its name begins other hosts' models too. */
export function readProviders(config: Config, mentioned: readonly string[]): Map<string, Provider> {
  const known = mentioned.filter((name) => NAMED_HOSTS.has(name));
  const names = new Set([...Object.keys(config.providers ?? {}), ...PREDEFINED_PROVIDERS, ...known]);
  return new Map([...names].map((name) => [name, readProvider(name, config.providers?.[name] ?? {}, config)]));
}

function readProvider(name: string, own: ProviderConfig, config: Config): Provider {
  const predefined = PREDEFINED_PROVIDERS.find((known) => known === name);
  const api = own.api ?? predefined;
  const host = api ? HOSTS[api] : NAMED_HOSTS.get(name);
  if (!host)
    throw invalidOptions([{ path: ["providers", name, "api"], message: `must be one of ${API_NAMES.join(", ")}` }]);
  if (name.includes("/"))
    throw invalidOptions([{ path: ["providers", name], message: "must have no slash in its name" }]);

  const missing = host.requires(own).filter((option) => own[option] === undefined);
  if (missing.length > 0) {
    throw invalidOptions(
      missing.map((option) => ({ path: ["providers", name, option], message: `is needed for ${api}` })),
    );
  }
  if (own.credentials && (!host.signer || own.apiKey)) {
    const message = host.signer ? "cannot be given together with apiKey" : "is only for bedrock";
    throw invalidOptions([{ path: ["providers", name, "credentials"], message }]);
  }
  return providerAt(host, name, own, config);
}

function providerAt(host: Host, name: string, own: ProviderConfig, config: Config): Provider {
  const predefined = PREDEFINED_PROVIDERS.find((known) => known === name);
  const home = host.defaultBaseUrl(own);
  const { origin, pathname } = new URL((own.baseUrl ?? home) as string);
  const isHome = home === undefined || origin === new URL(home).origin;
  const readsEnvironment =
    isHome ||
    own.api === undefined ||
    (predefined !== undefined && HOSTS[predefined].keyVariables === host.keyVariables);
  const keys = readsEnvironment ? host.keyVariables.map((variable) => globalThis.process?.env[variable]?.trim()) : [];
  const headers = Object.entries(own.headers ?? {}).map(([header, value]) => [header.toLowerCase(), value]);
  const hasKeyHeader = headers.some(([header]) => CREDENTIAL_HEADERS.includes(header as string));
  const signer = hasKeyHeader ? undefined : host.signer?.(own);
  return {
    name,
    host,
    origin,
    basePath: pathname.replace(/\/+$/, ""),
    apiKey: own.apiKey,
    headers: Object.fromEntries(headers),
    environmentKey: keys.find(Boolean),
    needsKey: isHome && !host.isKeyless && !hasKeyHeader && !signer,
    signer,
    second: host.second && providerAt(host.second.host, name, own, config),
    config: own,
    settings: targetSettings(config, own),
  };
}

/** The provider at the endpoint that serves this model. */
export function endpointFor(provider: Provider, model: string): Provider {
  return (provider.host.second?.serves(model, provider.config) && provider.second) || provider;
}

export const isEnabled = ({ config }: Provider): boolean => config.enabled !== false;

export function keyRemedy({ name, host }: Provider): string {
  return `set ${[...host.keyVariables.slice(0, 1), `providers.${name}.apiKey`].join(" or ")}`;
}

/** The price catalogue's name for whoever sells a call in this API. */
export function priceListOf(provider: Provider | undefined, api: WireApi | undefined): string | undefined {
  return provider?.host.priceList ?? api?.vendor.priceList;
}
