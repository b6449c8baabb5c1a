import {
  ACCOUNT_HEADERS,
  CREDENTIAL_HEADERS,
  KEY_PARAMETER,
  PORTABLE_HEADER,
  PORTABLE_QUERY,
  UNIVERSAL_HEADER,
} from "../../apis/headers.js";
import { isVendorsOwn } from "../../apis/hosts.js";
import type { Address, Vendor } from "../../apis/wire-api.js";
import { messageOf } from "../../core/errors.js";
import { type HttpRequest, initElsewhere } from "../../transport/transport.js";
import { patchJson } from "../../util/json-patch.js";
import { isControl } from "../controls.js";
import type { LlmRequest } from "../request.js";
import { conversationId } from "../routing/affinity.js";
import type { LlmTarget } from "../routing/target.js";
import type { Outgoing, PrepareStage } from "./stages.js";
import type { Wording } from "./wording.js";

/** How a target stands to what the caller addressed, which decides how much of the caller's headers and query may go to a target. */
type Relation = "same account" | "same origin" | "same vendor" | "same API" | "none";

const isAccountHeader = (name: string) => CREDENTIAL_HEADERS.includes(name) || ACCOUNT_HEADERS.includes(name);

const HEADER_FOLLOWS: Record<Relation, (name: string, vendor: Vendor) => boolean> = {
  "same account": () => true,
  "same origin": (name) => !isAccountHeader(name) && !isControl(name),
  "same vendor": (name, { clientHeader }) =>
    PORTABLE_HEADER.test(name) || (clientHeader.test(name) && !isAccountHeader(name)),
  "same API": (name) => PORTABLE_HEADER.test(name),
  none: (name) => UNIVERSAL_HEADER.test(name),
};

const QUERY_FOLLOWS: Record<Relation, (name: string) => boolean> = {
  "same account": () => true,
  "same origin": (name) => name !== KEY_PARAMETER,
  "same vendor": (name) => PORTABLE_QUERY.includes(name),
  "same API": (name) => PORTABLE_QUERY.includes(name),
  none: () => false,
};

/** Gives a worded request its address, headers and key. After this stage its bytes are final. */
export const address =
  (request: LlmRequest): PrepareStage =>
  (outgoing) => {
    try {
      outgoing.http = addressed(request, outgoing);
      return undefined;
    } catch (error) {
      return { kind: "skip", reason: `the request cannot be addressed to it: ${messageOf(error)}` };
    }
  };

function addressed(request: LlmRequest, { target, worded, key }: Outgoing): HttpRequest {
  const { http, inference } = request;
  if (!worded || !inference || target.keepsSignature) return http;
  if (!target.entry) return worded.source === inference.source ? http : { ...http, body: worded.source };

  const { provider, model } = target.entry;
  const relation = relationOf(request, target, worded);
  const kept = filtered(http.headers, (name) => HEADER_FOLLOWS[relation](name, worded.api.vendor));
  if (relation === "none") kept["content-type"] = "application/json";
  const headers = overlaid(
    kept,
    worded.headers ?? (model === inference.model ? undefined : worded.api.withoutModelHeaders),
  );
  const callerPath = relation === "none" ? "" : request.pathname;
  const conversation = provider.host.compatible ? conversationId(request) : undefined;
  const asked = { model, stream: inference.stream, body: worded.body, headers, callerPath, conversation };
  const located = provider.host.locate(worded.api, asked, provider.config);
  const authorization =
    key && relation !== "same account" ? provider.host.authorize(key, key !== target.credential) : {};
  const source = patchJson(worded.source, worded.body, located.patch);
  return {
    method: http.method,
    origin: provider.origin,
    path: provider.basePath + located.path + queryFor(request.query, relation, located.query),
    headers: overlaid(headers, { ...located.headers, ...authorization, ...provider.headers }),
    body: source === inference.source ? http.body : source,
    init: provider.origin === http.origin ? http.init : initElsewhere(http.init),
  };
}

function relationOf(request: LlmRequest, target: LlmTarget, { prompt }: Wording): Relation {
  if (prompt) return "none";
  if (request.routesByModel && target.isCustomers) return "same account";
  // A gateway stands in for the vendor, so what a client says to the one is meant for the other.
  if (request.routesByModel && target.entry && isVendorsOwn(target.entry.provider.host, request.vendor))
    return "same vendor";
  if (target.origin !== request.http.origin) return "same API";
  return target.credential === request.credential ? "same account" : "same origin";
}

/** The caller's parameters keep their order, their repeats and their encoding. */
function queryFor(callers: string, relation: Relation, changes: Address["query"] = {}): string {
  const kept = (callers ? callers.slice(1).split("&") : []).filter((pair) => {
    const [name] = new URLSearchParams(pair).keys();
    return name !== undefined && QUERY_FOLLOWS[relation](name) && !Object.hasOwn(changes, name);
  });
  const added = String(new URLSearchParams(overlaid({}, changes)));
  const search = (added ? [...kept, added] : kept).join("&");
  return search && `?${search}`;
}

function filtered(values: Readonly<Record<string, string>>, keeps: (name: string) => boolean): Record<string, string> {
  const kept: Record<string, string> = {};
  for (const name in values) if (keeps(name)) kept[name] = values[name] as string;
  return kept;
}

/** Changes `values` in place. `null` removes. */
function overlaid(
  values: Record<string, string>,
  changes: Readonly<Record<string, string | null>> = {},
): Record<string, string> {
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) delete values[name];
    else values[name] = value;
  }
  return values;
}
