export const ON_WORKERS =
  (globalThis as { navigator?: { userAgent?: string } }).navigator?.userAgent === "Cloudflare-Workers";
export const ON_DENO = "Deno" in globalThis;

/** The others imitate Node's `process`. */
export const ON_NODE =
  globalThis.process?.release?.name === "node" &&
  !!process.versions.undici &&
  !(ON_WORKERS || ON_DENO || "Bun" in globalThis);
