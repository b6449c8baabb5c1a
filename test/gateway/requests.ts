import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { text } from "node:stream/consumers";

export const CHAT = "/v1/chat/completions";
export const chatBody = (fields = {}) => ({ model: "gpt-4o", messages: [{ role: "user", content: "Hi" }], ...fields });

/** Begins a request with exactly these headers and this path, which `fetch` would tidy up. */
export function begin(url, path, { method = "POST", headers = {} } = {}) {
  const { hostname, port } = new URL(url);
  const request = httpRequest({ hostname, port, path, method, headers, agent: false });
  request.on("error", () => {});
  return { request, response: once(request, "response").then(([response]) => response) };
}

export async function read(response) {
  const body = await text(response);
  const json = response.headers["content-type"]?.includes("json") ? JSON.parse(body) : undefined;
  return { status: response.statusCode, headers: response.headers, body, json };
}

export async function post(url, path = CHAT, body: unknown = chatBody(), headers = {}) {
  const { request, response } = begin(url, path, { headers });
  request.end(typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body));
  return read(await response);
}

export async function get(url, path, headers = {}) {
  const { request, response } = begin(url, path, { method: "GET", headers });
  request.end();
  return read(await response);
}
