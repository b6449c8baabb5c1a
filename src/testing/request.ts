import type { IncomingMessage } from "node:http";
import { endpointAt } from "./endpoints.js";
import type { ReceivedRequest } from "./types.js";
import { isRecord } from "./validation.js";
import type { Endpoint } from "./wire.js";

/** Gemini names the model in the path, and so does Azure. */
const MODEL_IN_PATH = /\/models\/([^/:]+):|\/deployments\/([^/]+)\//;

export interface Arrival {
  request: ReceivedRequest;
  endpoint: Endpoint | undefined;
}

export function readRequest(
  incoming: Pick<IncomingMessage, "method" | "url" | "headers">,
  raw: Buffer,
  at: number,
): Arrival {
  const { method = "GET", url: path = "/", headers } = incoming;
  const [pathname = "", query = ""] = path.split("?");
  const endpoint = endpointAt(method, pathname);
  const api = endpoint?.api ?? "other";
  const body = parseObject(raw);
  const inPath = MODEL_IN_PATH.exec(pathname);
  const model = inPath?.[1] ?? inPath?.[2] ?? (typeof body?.model === "string" ? body.model : undefined);
  const asksForStream = api === "gemini" ? query.split("&").includes("alt=sse") : body?.stream === true;
  const stream = asksForStream && endpoint?.stream !== undefined;
  const outcome = { status: undefined, state: "open", usage: undefined } as const;
  return { endpoint, request: { api, method, path, headers, body, raw, model, stream, at, ...outcome } };
}

function parseObject(raw: Buffer): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(raw.toString());
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
