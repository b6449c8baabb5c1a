import { unescape as percentDecode } from "node:querystring";
import { servedPath } from "../apis/index.js";
import type { Vendor } from "../apis/wire-api.js";
import { hasWildcard, type RouteTable } from "../llm/routing/route-table.js";
import { clip } from "../util/clip.js";
import type { JsonObject } from "../util/json.js";
import type { Grant } from "./grant.js";
import type { Refusal } from "./refusal.js";

const MODELS = /^\/v1(?:beta)?\/models(?:\/(.+))?$/;

/** What a GET of this path is told about the models that its key may call, if it asks about those. */
export function modelsAt(
  pathname: string,
  vendor: Vendor,
  routes: RouteTable,
  grant: Grant | undefined,
): { readonly body: JsonObject } | Refusal | undefined {
  const [isAsked, escaped] = MODELS.exec(pathname) ?? [];
  if (!isAsked || servedPath(pathname)) return undefined;
  const isAllowed = (name: string) => grant?.allows(name) ?? true;
  if (escaped === undefined)
    return { body: vendor.modelList([...routes.names].filter((name) => !hasWildcard(name) && isAllowed(name))) };
  const id = percentDecode(escaped);
  if (isAllowed(id) && routes.resolve(id, vendor.provider)) return { body: vendor.modelEntry(id) };
  return { status: 404, code: "unknown_model", message: `This gateway has no model ${JSON.stringify(clip(id))}.` };
}
