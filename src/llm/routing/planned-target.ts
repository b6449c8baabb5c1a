import type { WireApi } from "../../apis/wire-api.js";
import type { TargetSettings } from "../../config/defaults.js";
import type { TokenSource } from "../../config/options.js";
import type { Target } from "../../core/target.js";
import type { Inference, LlmRequest } from "../request.js";
import type { Provider } from "./providers.js";
import type { RouteEntry } from "./route-table.js";
import { apiFor, credentialFor } from "./target-access.js";
import { attemptTimeouts } from "./timeouts.js";

/** One place that a request may go to, with the key and the settings for it. */
export interface PlannedTarget extends Omit<Target, "gate" | "load"> {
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
    this.#providers = providers;
    this.#settings = settings;
    this.#ownKeys = new Set(providers.flatMap(({ apiKey, environmentKey }) => [apiKey, environmentKey]));
  }

  routed(entry: RouteEntry, request: LlmRequest, hasBackup: boolean): PlannedTarget {
    const { provider, model } = entry;
    const credential = credentialFor(provider, request);
    const api = apiFor(entry, (request.inference as Inference).api);
    const account = typeof credential === "string" ? credential : `token of ${provider.name}`;
    const identity = identityOf(
      provider.origin + provider.basePath,
      account,
      api?.isFree ? `${model} ${api.name}` : model,
    );
    return this.#target(
      { name: entry.name, rank: entry.rank, entry, api, origin: provider.origin, credential, identity },
      entry.settings,
      request,
      hasBackup,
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
      false,
    );
  }

  #target(
    place: Place,
    { timeouts, breaker, limits }: TargetSettings,
    request: LlmRequest,
    hasBackup: boolean,
  ): PlannedTarget {
    const { name, rank, entry, api, origin, credential, identity } = place;
    return {
      name,
      rank,
      entry,
      api,
      origin,
      credential,
      identity,
      breaker,
      limits,
      isCustomers: credential !== "" && !this.#ownKeys.has(credential),
      timeouts: attemptTimeouts(timeouts, request, hasBackup),
      callTimeoutMs: timeouts.call,
    };
  }
}

const identityOf = (address: string, credential: string, model: string) => `${address}\n${credential}\n${model}`;
