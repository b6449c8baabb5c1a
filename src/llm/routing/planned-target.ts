import type { Signer } from "../../apis/host.js";
import type { WireApi } from "../../apis/wire-api.js";
import type { TargetSettings } from "../../config/defaults.js";
import { narrowest } from "../../config/narrowest.js";
import type { TokenSource } from "../../config/options.js";
import type { Target } from "../../core/target.js";
import type { Inference, LlmRequest } from "../request.js";
import type { Provider } from "./providers.js";
import type { RouteEntry } from "./route-table.js";
import { apiFor, credentialFor, keepsSignature } from "./target-access.js";
import { attemptTimeouts } from "./timeouts.js";

/** One place that a request may go to, with the key and the settings for it. */
export interface PlannedTarget extends Omit<Target, "gate" | "load"> {
  readonly weight: number;
  /** Absent where the request goes just as the caller addressed it. */
  readonly entry: RouteEntry | undefined;
  /** The wire API that it is called in. Absent for a request that passes through unread. */
  readonly api: WireApi | undefined;
  readonly origin: string;
  /** Its address, credential and model: what its shared state is kept by. A secret. */
  readonly identity: string;
  /** The key that is sent, which may be empty, or the source of a token. */
  readonly credential: string | TokenSource;
  /** The credential is the caller's and none of ours, so it may be a customer's. */
  readonly isCustomers: boolean;
  /** Signs the request, where there is no key to send. */
  readonly signer: Signer | undefined;
  /** The caller signed the request for this target, so not a byte of it may change. */
  readonly keepsSignature: boolean;
  readonly callTimeoutMs: number | undefined;
}

type Place = Pick<PlannedTarget, "name" | "rank" | "entry" | "api" | "origin" | "credential" | "identity">;

/** Makes the targets of one request, each with its key and its timeouts. */
export class TargetPlanner {
  readonly #providers: readonly Provider[];
  readonly #settings: TargetSettings;
  readonly #ownKeys: ReadonlySet<unknown>;

  /** `settings` apply at an address that is no provider's. */
  constructor(providers: readonly Provider[], settings: TargetSettings) {
    this.#providers = providers.flatMap((provider) => (provider.second ? [provider, provider.second] : provider));
    this.#settings = settings;
    this.#ownKeys = new Set(
      providers.flatMap(({ apiKey, environmentKey, signer }) => [apiKey, environmentKey, signer?.account]),
    );
  }

  routed(entry: RouteEntry, request: LlmRequest): PlannedTarget {
    const { provider, model } = entry;
    const inference = request.inference as Inference;
    const isAsSigned = keepsSignature(entry, request);
    const credential = isAsSigned ? request.credential : credentialFor(provider, request);
    const api = isAsSigned ? inference.api : apiFor(entry, inference);
    const account = accountOf(credential, provider);
    const identity = identityOf(
      provider.origin + provider.basePath,
      account,
      api?.isFree ? `${model} ${api.name}` : model,
    );
    return this.#target(
      { name: entry.name, rank: entry.rank, entry, api, origin: provider.origin, credential, identity },
      entry.settings,
      request,
    );
  }

  /** The address and credential that the caller gave, for a request with no route. */
  direct(request: LlmRequest): PlannedTarget {
    const { inference, pathname, credential, http } = request;
    const { origin } = http;
    const host = origin.slice(origin.lastIndexOf("/") + 1);
    // Other endpoints have health and limits of their own, by kind: `/v1/files`, `/v1/models`.
    const basePath = inference ? pathname.slice(0, inference.pathStart) : pathname.split("/", 3).join("/");
    const provider = this.#providers.find(
      (known) => known.origin === origin && pathname.startsWith(`${known.basePath}/`),
    );
    const identity = identityOf(origin + basePath, credential, inference?.model ?? "");
    const name = host && inference ? `${host}/${inference.model}` : host || (inference?.model ?? "");
    return this.#target(
      { name, rank: 0, entry: undefined, api: inference?.api, origin, credential, identity },
      provider?.settings ?? this.#settings,
      request,
    );
  }

  #target(place: Place, settings: TargetSettings, request: LlmRequest): PlannedTarget {
    const { name, rank, entry, api, origin, credential, identity } = place;
    const { breaker, limits } = settings;
    const timeouts = request.client?.timeouts
      ? narrowest(settings.timeouts, request.client.timeouts)
      : settings.timeouts;
    return {
      name,
      rank,
      weight: entry?.weight ?? 1,
      entry,
      api,
      origin,
      credential,
      identity,
      breaker,
      limits,
      signer: credential === "" ? entry?.provider.signer : undefined,
      keepsSignature: request.signature !== undefined && credential === request.credential,
      isCustomers: credential !== "" && !this.#ownKeys.has(credential),
      timeouts: attemptTimeouts(timeouts, request),
      callTimeoutMs: timeouts.call,
    };
  }
}

function accountOf(credential: string | TokenSource, { name, signer }: Provider): string {
  if (credential === "" && signer) return signer.account ?? `signature of ${name}`;
  return typeof credential === "string" ? credential : `token of ${name}`;
}

const identityOf = (address: string, credential: string, model: string) => `${address}\n${credential}\n${model}`;
