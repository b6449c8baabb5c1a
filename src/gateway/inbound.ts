import type { IncomingHttpHeaders } from "node:http";
import {
  ACCOUNT_HEADERS,
  CREDENTIAL_HEADERS,
  KEY_PARAMETER,
  PORTABLE_HEADER,
  PORTABLE_QUERY,
} from "../apis/headers.js";
import { isClientHeader } from "../apis/index.js";
import type { HttpHeaders, HttpRequest } from "../transport/transport.js";
import type { Grant } from "./access.js";

/**
 * A client's request as the engine gets it. Only what shapes the call goes on: cookies and proxies' headers do not, and
 * nor does a credential that is one of the gateway's own keys.
 */
export function inbound(
  path: string,
  query: string,
  given: IncomingHttpHeaders,
  body: Uint8Array,
  grant: Grant | undefined,
): HttpRequest {
  const headers: HttpHeaders = {};
  for (const name in given) {
    const isCredential = CREDENTIAL_HEADERS.includes(name) || ACCOUNT_HEADERS.includes(name);
    if (isCredential ? !grant : PORTABLE_HEADER.test(name) || name.startsWith("x-stormjib-") || isClientHeader(name))
      headers[name] = String(given[name]);
  }
  headers["content-type"] = "application/json";
  if (grant) {
    headers["x-stormjib-tenant"] = grant.tenant;
    if (Number(headers["x-stormjib-priority"] ?? 0) > grant.maxPriority)
      headers["x-stormjib-priority"] = String(grant.maxPriority);
  }
  const kept = query
    ? [...new URLSearchParams(query)].filter(
        ([name]) => PORTABLE_QUERY.includes(name) || (name === KEY_PARAMETER && !grant),
      )
    : [];
  return {
    method: "POST",
    origin: "",
    path: kept.length > 0 ? `${path}?${new URLSearchParams(kept)}` : path,
    headers,
    body,
    init: undefined,
  };
}
