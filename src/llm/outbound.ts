import { ACCOUNT_HEADERS, CREDENTIAL_HEADERS, PORTABLE_HEADER, PORTABLE_QUERY } from "../apis/index.js";
import type { Vendor } from "../apis/wire-api.js";
import { type HttpHeaders, type HttpRequest, initElsewhere } from "../transport/transport.js";
import { patchJson } from "./json-patch.js";
import type { LlmRequest } from "./request.js";
import type { LlmTarget } from "./router.js";

/** The request as one target gets it: the caller's own bytes, but for the address, the key, the model and `params`. */
export function outbound(request: LlmRequest, target: LlmTarget): HttpRequest {
  const { http, inference } = request;
  if (!inference || !target.stop) return http;
  const { provider, model, params } = target.stop;
  const { path, patch } = inference.api.retarget(model, request.pathname, inference.body);
  return {
    method: http.method,
    origin: provider.origin,
    path: provider.basePath + path + queryFor(request, target),
    headers: headersFor(request, target, provider.vendor),
    body: patchJson(inference.source, inference.body, { ...patch, ...params }),
    init: provider.origin === http.origin ? http.init : initElsewhere(http.init),
  };
}

function keepsCredential(request: LlmRequest, target: LlmTarget): boolean {
  return target.origin === request.http.origin && target.credential === request.credential;
}

function headersFor(request: LlmRequest, target: LlmTarget, vendor: Vendor): HttpHeaders {
  if (keepsCredential(request, target)) return request.http.headers;
  const follows = (name: string) =>
    target.origin === request.http.origin
      ? !CREDENTIAL_HEADERS.includes(name) && !ACCOUNT_HEADERS.includes(name)
      : PORTABLE_HEADER.test(name);
  const kept = Object.entries(request.http.headers).filter(([name]) => follows(name));
  return { ...Object.fromEntries(kept), ...(target.credential && vendor.authorize(target.credential)) };
}

function queryFor(request: LlmRequest, target: LlmTarget): string {
  if (request.query === "" || keepsCredential(request, target)) return request.query;
  const follows = (name: string) =>
    target.origin === request.http.origin ? name !== "key" : PORTABLE_QUERY.includes(name);
  const kept = [...new URLSearchParams(request.query)].filter(([name]) => follows(name));
  return kept.length > 0 ? `?${new URLSearchParams(kept)}` : "";
}
