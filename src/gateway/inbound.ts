import { isUtf8 } from "node:buffer";
import type { IncomingHttpHeaders } from "node:http";
import {
  ACCOUNT_HEADERS,
  CREDENTIAL_HEADERS,
  KEY_PARAMETER,
  PORTABLE_HEADER,
  PORTABLE_QUERY,
} from "../apis/headers.js";
import { isClientHeader } from "../apis/index.js";
import { isControl } from "../llm/controls.js";
import type { HttpHeaders, HttpRequest } from "../transport/transport.js";
import type { Grant } from "./grant.js";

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
    if (isCredential ? !grant : PORTABLE_HEADER.test(name) || isControl(name) || isClientHeader(name))
      headers[name] = isControl(name) ? asText(String(given[name])) : String(given[name]);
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

/** Node reads a header as Latin-1, which is what `fetch` sends. Most other clients send UTF-8. */
function asText(value: string): string {
  const bytes = Buffer.from(value, "latin1");
  return isUtf8(bytes) ? bytes.toString() : value;
}
