import type { IncomingMessage, ServerResponse } from "node:http";
import type { HeaderMap } from "../apis/failure.js";
import { vendorAt } from "../apis/served.js";
import type { PlainError } from "../apis/wire-api.js";

/** How long a refused client may go on sending. Hanging up on it sooner would lose it our answer. */
const UNWANTED_UPLOAD_MS = 2000;

/** Why the gateway itself turns a request away. */
export interface Refusal extends PlainError {
  readonly headers?: Readonly<Record<string, string>>;
}

export function notFound(method: string, pathname: string): Refusal {
  const message = `This gateway does not serve ${method} ${pathname.slice(0, 200)}. An OpenAI client's base URL ends in /v1, and the others' do not.`;
  return { status: 404, code: "not_found", message };
}

/** Answers in the format of the API that the client speaks. */
export function refuse(request: IncomingMessage, response: ServerResponse, pathname: string, refusal: Refusal): void {
  const vendor = vendorAt(pathname, request.headers as HeaderMap);
  const body = Buffer.from(JSON.stringify(vendor.errorBody({ ...refusal, message: `Stormjib: ${refusal.message}` })));
  const isUploading = request.method === "POST" && !request.complete;
  if (isUploading) response.shouldKeepAlive = false;
  response.writeHead(refusal.status, {
    ...refusal.headers,
    "content-type": "application/json",
    "content-length": body.length,
  });
  if (!isUploading) {
    response.end(body);
    return;
  }
  response.write(body);
  const overdue = setTimeout(() => response.destroy(), UNWANTED_UPLOAD_MS);
  response.on("close", () => clearTimeout(overdue));
  request.on("end", () => response.end()).resume();
}
