import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import { inRepository, useBuild } from "./processes/build.js";
import { provider } from "./support/harness.js";
import { temporaryFolder } from "./support/spend-entries.js";

const build = useBuild();
/** Beside the build, where `import "stormjib"` finds it. */
const example = (file = "") => join(build(), "../rag", file);
beforeAll(() => cpSync(inRepository("examples/rag"), example(), { recursive: true }));

it("reaches every rung with no key, and traces and alerts on the way", async () => {
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [example("run.js")], { env: {} });
  expect(stderr).toBe("");

  const replies = [...stdout.matchAll(/^=> (.*)/gm)].map(([, json]) => JSON.parse(json));
  expect(replies.slice(0, 6)).toMatchObject([
    { strategy: "best-model", degraded: false },
    { strategy: "cheap-model", degraded: true },
    { strategy: "no-retrieval", degraded: true },
    { strategy: "stored-answer", degraded: true, answer: replies[0].answer },
    { strategy: "lastResort", degraded: true, answer: expect.stringMatching(/^Sorry/) },
    { strategy: "best-model", degraded: false },
  ]);
  expect(stdout.split("\n# ").at(-1)).toMatch(/error\.type=budget_exceeded.*"stored-answer"/s);
  expect(stdout.match(/(?<=^ALERT )\w+ firing/gm)).toEqual([
    "error_rate firing",
    "budget_warning firing",
    "budget_spent firing",
  ]);

  expect(stdout.replaceAll(/127\.0\.0\.1:\d+/g, "host")).toContain(`answer
  retrieval  rag.document_count=3  rag.mean_score=0.6
    run index
      attempt
  fallback  stormjib.degraded=true
    strategy best-model  FAILED  error.type=OverloadedError
      chat claude-sonnet-4-6  FAILED  stormjib.cost_usd=0  error.type=overloaded
        attempt host/claude-sonnet-4-6  FAILED  error.type=overloaded
        attempt host/claude-sonnet-4-6  FAILED  error.type=overloaded
    strategy cheap-model
      chat claude-haiku-4-5  stormjib.cost_usd=0.0015
        attempt host/claude-haiku-4-5
`);
});

it("serves from the provider and key in its environment, and stops at SIGTERM", async () => {
  const { url: providerUrl, requests } = await provider({ apiKey: "own-key" });
  const env = { ANTHROPIC_BASE_URL: providerUrl, ANTHROPIC_API_KEY: "own-key", PORT: "0" };
  const service = spawn(process.execPath, [example("serve.js")], { cwd: temporaryFolder(), env });
  onTestFinished(() => void service.kill("SIGKILL"));
  const [greeting] = await once(createInterface(service.stdout), "line");
  const suggested = new URL(greeting.split("'")[1]);

  expect(await (await fetch(suggested)).json()).toMatchObject({ strategy: "best-model" });
  expect(requests[0]?.body?.system).toContain("over 35 knots");
  expect(await (await fetch(new URL("/status", suggested))).json()).toMatchObject({ spend: { calls: 1 } });
  service.kill("SIGTERM");
  expect(await once(service, "exit")).toEqual([0, null]);
});
