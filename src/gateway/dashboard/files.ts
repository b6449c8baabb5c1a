import { readFile } from "node:fs/promises";
import type { Page } from "../admin-pages.js";

/** Where `dashboard/build.js` puts the bundle. */
const BUNDLE = new URL("../../dashboard/", import.meta.url);
const BUNDLED = new Map([
  ["/dashboard/app.js", "text/javascript; charset=utf-8"],
  ["/dashboard/app.css", "text/css; charset=utf-8"],
  ["/dashboard/icon.svg", "image/svg+xml"],
]);

/**
 * To work behind a proxy, its addresses are relative and its script is no module: a module is asked for with an
 * `Origin`, which over plain HTTP the gateway cannot tell from another site's once a proxy has changed `Host`.
 */
const SHELL = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Stormjib</title>
<link rel="icon" href="dashboard/icon.svg">
<link rel="stylesheet" href="dashboard/app.css">
<script defer src="dashboard/app.js"></script>
</head>
<body><noscript>The dashboard needs JavaScript. Its figures are also at dashboard/state.</noscript></body>
</html>
`;

/** The page and its bundle. No other file can be named. */
export async function staticFile(pathname: string): Promise<Page | undefined> {
  if (pathname === "/") return { type: "text/html; charset=utf-8", body: SHELL };
  const type = BUNDLED.get(pathname);
  return type ? { type, body: await readFile(new URL(pathname.slice("/dashboard/".length), BUNDLE)) } : undefined;
}
