import type { ServerResponse } from "node:http";
import type { Refusal } from "./refusal.js";

export interface Page {
  readonly type: string;
  readonly body: string | Uint8Array;
  readonly status?: number;
}

const PAGE_HEADERS = {
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "content-security-policy":
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
};

/** What a browser shows once its own prompt has been dismissed. */
const LOCKED = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Locked · Stormjib</title>
<link rel="icon" href="data:,">
<body style="max-width: 32em; margin: 18vh auto; padding: 0 24px; font: 15px/1.5 Inter, system-ui, sans-serif">
<h1 style="font-size: 22px">This dashboard needs its admin key</h1>
<p>Give any user name, and <code>gateway.adminKey</code> as the password. A client's key does not open it, and with no
<code>adminKey</code> in the configuration nothing does.</p>
<p><a href="">Try again</a></p>
</body>
</html>
`;

export function sendPage(response: ServerResponse, { type, body, status = 200 }: Page, headers = {}): undefined {
  response.writeHead(status, { ...headers, ...PAGE_HEADERS, "content-type": type }).end(body);
}

/** Returns whether the refusal was one that a person in a browser is told in words. */
export function sendLockedPage(response: ServerResponse, { code, status, headers }: Refusal): boolean {
  if (code !== "bad_admin_key" || !response.req.headers.accept?.includes("text/html")) return false;
  sendPage(response, { type: "text/html; charset=utf-8", body: LOCKED, status }, headers);
  return true;
}
