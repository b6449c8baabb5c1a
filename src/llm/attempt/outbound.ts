import {
  ACCOUNT_HEADERS,
  CREDENTIAL_HEADERS,
  PORTABLE_HEADER,
  PORTABLE_QUERY,
  UNIVERSAL_HEADER,
} from "../../apis/index.js";
import type { Address } from "../../apis/wire-api.js";
import { type HttpRequest, initElsewhere } from "../../transport/transport.js";
import { patchJson } from "../../util/json-patch.js";
import type { LlmRequest } from "../request.js";
import type { LlmTarget } from "../routing/target.js";
import type { TargetRequest } from "./target-requests.js";

/** How much of the caller's headers and query may go to a target. */
type Relation = "same account" | "same origin" | "same API" | "none";

const HEADER_FOLLOWS: Record<Relation, (name: string) => boolean> = {
  "same account": () => true,
  "same origin": (name) => !CREDENTIAL_HEADERS.includes(name) && !ACCOUNT_HEADERS.includes(name),
  "same API": (name) => PORTABLE_HEADER.test(name),
  none: (name) => UNIVERSAL_HEADER.test(name),
};

const QUERY_FOLLOWS: Record<Relation, (name: string) => boolean> = {
  "same account": () => true,
  "same origin": (name) => name !== "key",
  "same API": (name) => PORTABLE_QUERY.includes(name),
  none: () => false,
};

/** A draft with its address, headers and key. */
export function outbound(
  request: LlmRequest,
  target: LlmTarget,
  draft: TargetRequest | undefined,
  key: string,
): HttpRequest {
  const { http, inference } = request;
  if (!draft || !inference) return http;
  if (!target.stop) return draft.source === inference.source ? http : { ...http, body: draft.source };

  const { provider, model } = target.stop;
  const relation = relationOf(request, target);
  const kept = filtered(http.headers, HEADER_FOLLOWS[relation]);
  const headers = relation === "none" ? { ...kept, "content-type": "application/json", ...draft.headers } : kept;
  const callerPath = relation === "none" ? "" : request.pathname;
  const outgoing = { model, stream: inference.stream, body: draft.body, headers, callerPath };
  const address = provider.host.locate(draft.api, outgoing, provider.config);
  const authorization =
    key && relation !== "same account" ? provider.host.authorize(key, key !== target.credential) : {};
  const source = patchJson(draft.source, draft.body, address.patch);
  return {
    method: http.method,
    origin: provider.origin,
    path: provider.basePath + address.path + queryFor(request.query, relation, address.query),
    headers: overlaid(headers, { ...address.headers, ...authorization, ...provider.headers }),
    body: source === inference.source ? http.body : source,
    init: provider.origin === http.origin ? http.init : initElsewhere(http.init),
  };
}

function relationOf(request: LlmRequest, target: LlmTarget): Relation {
  if (target.api !== request.inference?.api) return "none";
  if (request.routesByModel && target.isCustomers) return "same account";
  if (target.origin !== request.http.origin) return "same API";
  return target.credential === request.credential ? "same account" : "same origin";
}

function queryFor(callers: string, relation: Relation, changes: Address["query"]): string {
  if (!callers && !changes) return "";
  const kept = filtered(Object.fromEntries(new URLSearchParams(callers)), QUERY_FOLLOWS[relation]);
  const search = String(new URLSearchParams(overlaid(kept, changes)));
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
