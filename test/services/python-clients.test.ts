import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { DEFAULT_TEXT } from "../../src/testing/index.js";
import { inRepository } from "../processes/build.js";
import { gateway } from "../support/doors.js";
import { provider } from "../support/harness.js";

const STREAMS = ["messages_stream", "chat_stream", "responses_stream"];
const WAYS = ["messages", "chat", "responses", ...STREAMS];
const overloaded = { error: "overloaded" };

async function started(route, options = {}) {
  const [a, b] = await Promise.all([provider(), provider()]);
  const { url } = await gateway(a.url, {
    providers: { backup: { api: "gemini", baseUrl: b.url } },
    routes: { smart: route },
    gateway: { keys: [{ key: "python-key" }] },
    breaker: { failures: 100 },
    ...options,
  });
  async function python(ways, key = "python-key") {
    const addresses = { ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1` };
    const env = { PATH: process.env.PATH, ...addresses, ANTHROPIC_API_KEY: key, OPENAI_API_KEY: key };
    const script = inRepository("test/services/python_clients.py");
    return JSON.parse((await promisify(execFile)("python", [script, ...ways], { env })).stdout);
  }
  return { a, b, python };
}

it("Python's clients get through two refusals in three, and list the routes", async () => {
  const { a, python } = await started(["anthropic/claude-sonnet-4-6"]);
  a.next(...WAYS.flatMap(() => [overloaded, { ...overloaded, at: "opening" }, {}]));
  expect(await python([...WAYS, "models"])).toEqual([...WAYS.map(() => DEFAULT_TEXT), [["smart"], ["smart"]]]);
  expect(a.requests).toHaveLength(3 * WAYS.length);
});

it("they are answered by a backup in another API", async () => {
  const { a, b, python } = await started(["openai/gpt-4o", "backup/gemini-2.5-flash"]);
  a.always(overloaded);
  b.always({ text: "From the backup." });
  expect(await python(WAYS)).toEqual(WAYS.map(() => "From the backup."));
});

it("they raise when a stream breaks, and add no retries to ours", async () => {
  const { a, python } = await started(["openai/gpt-4o"], { retry: { maxAttempts: 2 } });
  a.next(...STREAMS.map(() => ({ fault: "end", at: "midway" }))).always(overloaded);
  const outcomes = await python([...STREAMS, "messages", "chat"]);
  expect(outcomes).toEqual(
    Array(5).fill({ raised: expect.stringMatching(/^(API|InternalServer|Overloaded|ServiceUn)/) }),
  );
  expect(a.requests).toHaveLength(STREAMS.length + 4);
});

it("they know a bad gateway key for what it is", async () => {
  const { python } = await started(["openai/gpt-4o"]);
  expect(await python(["messages", "chat"], "wrong")).toEqual(Array(2).fill({ raised: "AuthenticationError" }));
});
