// Runs requests.jsonl against a simulated provider that turns away one request in three. It needs no key.
// Arguments are passed on: try --template "Sum up {{body}}" for reviews.csv, --provider-batch, --dry-run,
// --budget 0.001, or -o with a file of your own and then the same again.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startProvider } from "stormjib/testing";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

const provider = await startProvider();
provider.always(() => (Math.random() < 1 / 3 ? { error: "overloaded" } : { delayMs: 500 * Math.random() }));

const stormjib = fileURLToPath(new URL("cli/main.js", import.meta.resolve("stormjib")));
const [input, name] = process.argv.includes("--template")
  ? ["reviews.csv", "out.csv"]
  : ["requests.jsonl", "results.jsonl"];
const output = join(mkdtempSync(join(tmpdir(), "stormjib-example-")), name);
const flags = ["--config", here("stormjib.yaml"), "--model", "claude-haiku-4-5", "--max-tokens", "100", "-o", output];
const batch = spawn(process.execPath, [stormjib, "batch", here(input), ...flags, ...process.argv.slice(2)], {
  stdio: "inherit",
  env: { ...process.env, SIMULATED_URL: provider.url },
});

// Ctrl-C is for the batch, whose calls in flight still need the provider.
process.on("SIGINT", () => {});
[process.exitCode] = await once(batch, "exit");
await provider.close();
