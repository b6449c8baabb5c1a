import type { ProviderOptions } from "../config/options.js";
import type { HttpHeaders, HttpRequest } from "../transport/transport.js";
import type { JsonObject } from "../util/json.js";
import type { Fit } from "./neutral/codec.js";
import type { Address, OutgoingRequest, WireApi } from "./wire-api.js";

/** The provider options that say where a host is. */
export interface Site {
  readonly baseUrl?: string | undefined;
  readonly region?: string | undefined;
  readonly project?: string | undefined;
  readonly apiVersion?: string | undefined;
  readonly prefer?: string | undefined;
  readonly credentials?: ProviderOptions["credentials"];
}

/** Signs requests for one provider, in place of a key. */
export interface Signer {
  /** Who it signs as, where that is known beforehand. */
  readonly account: string | undefined;
  /** Gives all the request's headers, and the `secret` among them, which may be empty. */
  sign(request: HttpRequest, wallTime: number): Promise<{ headers: HttpHeaders; secret: string }>;
  forgetCredentials(): void;
}

/** A signer has nothing to sign with, and will not have. The message gives the remedy, and quotes no secret. */
export class MissingCredentials extends Error {}

/** What is known of a request, beyond its body, when it is fitted to a host. */
export interface FitContext {
  readonly model: string;
  /** The reasoning that this target gave before a tool call, if that is remembered. */
  reasoningBefore(callId: string): string | undefined;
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
  /** It asks for no key, even at its usual address. */
  readonly isKeyless?: boolean;
  /** Its streams report usage unasked, and it refuses to be asked. */
  readonly volunteersUsage?: boolean;
  /** It wants its own reasoning back with each tool call in a history. */
  readonly wantsReasoningBack?: boolean;
  /** Suits a request that is already in its API to its quirks. Throws where that would change the meaning. */
  fit?(request: JsonObject, context: FitContext): Fit;
  /** The price catalogue's name for the host, where that is not its API's vendor. */
  readonly priceList?: string;
  /** Best first. */
  apis(model: string): readonly WireApi[];
  /** Where a request goes, under the base URL. */
  locate(api: WireApi, outgoing: OutgoingRequest, site: Site): Address;
  /** `isToken` for one that an `apiKey` function made. */
  authorize(key: string, isToken: boolean): Record<string, string>;
  /** For a host that takes a signature where there is no key. */
  signer?(site: Site): Signer | undefined;
  /** The host's other endpoint, and the models that are called there. */
  readonly second?: { readonly host: Host; serves(model: string, site: Site): boolean };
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
