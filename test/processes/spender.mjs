// An application that spends money. It says "ready", and starts when its input ends. It never closes its Stormjib.
import { pbkdf2 } from "node:crypto";
import { once } from "node:events";
import { createRequire } from "node:module";

const { entry, options, url, prompt, lanes, calls, exits, more } = JSON.parse(process.argv[2]);
const { createStormjib } = await import(entry);
const jib = createStormjib(options);
console.log("ready");
await once(process.stdin.resume(), "end");

const body = JSON.stringify({ model: "m", max_tokens: 100, messages: [{ role: "user", content: prompt }], ...more });
const headers = { "content-type": "application/json", "x-api-key": "any", "anthropic-version": "2023-06-01" };

/** Gives the last status. */
async function lane() {
  let status = 200;
  for (let made = 0; made < calls && status === 200; made++) {
    const response = await jib.fetch(`${url}/v1/messages`, { method: "POST", headers, body });
    await response.text();
    status = response.status;
  }
  return status;
}

const statuses = await Promise.all(Array.from({ length: lanes }, lane));
const files = Object.keys(createRequire(import.meta.url).cache);
const loaded = ["lmdb", "ioredis"].filter((name) => files.some((file) => file.split(/[\\/]/).includes(name)));
console.log(JSON.stringify({ statuses: [...new Set(statuses)], loaded }));
if (exits === "at once") process.exit();
if (exits === "mid-flush") {
  // With every thread of the pool busy, lmdb's flush starts only after the exit has begun.
  for (let thread = 0; thread < 4; thread++) pbkdf2("", "", 300_000, 32, "sha256", () => {});
  setTimeout(() => process.exit(), 25);
}
