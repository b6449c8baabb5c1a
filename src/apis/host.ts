import type { Address, OutgoingRequest, WireApi } from "./wire-api.js";

/** The provider options that say where a host is. */
export interface Site {
  readonly baseUrl?: string | undefined;
  readonly region?: string | undefined;
  readonly project?: string | undefined;
  readonly apiVersion?: string | undefined;
  readonly prefer?: string | undefined;
}

/** What a provider's `api` option stands for: which wire APIs it serves, at which addresses, and how it takes a key. */
export interface Host {
  /** Options that must be given, since there is no sensible default. */
  requires(site: Site): readonly (keyof Site)[];
  /** Where the host is when no `baseUrl` is given. */
  defaultBaseUrl(site: Site): string | undefined;
  /** The environment variables that the host's own SDKs take a key from. */
  readonly keyVariables: readonly string[];
  /** It speaks another's API, and knows only the common part of it. */
  readonly compatible?: boolean;
  /** The price catalogue's name for the host, where that is not its API's vendor. */
  readonly priceList?: string;
  /** Best first. */
  apis(model: string): readonly WireApi[];
  /** Where a request goes, under the base URL. */
  locate(api: WireApi, outgoing: OutgoingRequest, site: Site): Address;
  /** `isToken` for one that an `apiKey` function made. */
  authorize(key: string, isToken: boolean): Record<string, string>;
}

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** A host that lays its API out just as the API's vendor does. */
export function plainHost(baseUrl: string, apis: readonly WireApi[], keyHeader?: string): Omit<Host, "keyVariables"> {
  return {
    requires: () => [],
    defaultBaseUrl: () => baseUrl,
    apis: () => apis,
    locate: (api, outgoing) => api.address(outgoing),
    authorize: (key, isToken) => (keyHeader === undefined || isToken ? bearer(key) : { [keyHeader]: key }),
  };
}
