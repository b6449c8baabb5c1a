import { GoogleGenAI } from "@google/genai";
import { expect, test } from "vitest";
import { aimock, joined, TEXT } from "./support/aimock.js";
import { server, stormjib, verdicts } from "./support/harness.js";

const usage = { total_input_tokens: 1000, total_output_tokens: 60, total_thought_tokens: 40 };
const done = { id: "i1", status: "completed", usage };
const steps = [{ type: "model_output", content: [{ type: "text", text: TEXT }] }];
const EVENTS = [
  { event_type: "interaction.created", interaction: { id: "i1", status: "in_progress" } },
  { event_type: "step.delta", index: 0, delta: { type: "text", text: TEXT } },
  { event_type: "interaction.completed", interaction: done },
];
const request = { model: "gemini-2.5-flash", input: "Hello" };

/** A reply is a status, a list of events or a body. */
async function gemini(...replies) {
  const { url } = await server((_, response) => {
    const reply = replies.shift();
    response.setHeader("content-type", Array.isArray(reply) ? "text/event-stream" : "application/json");
    if (typeof reply === "number") response.writeHead(reply).end('{"error":{"code":"internal","message":"Oops"}}');
    else if (!Array.isArray(reply)) response.end(JSON.stringify(reply));
    else response.end(reply.map((event) => `data: ${event === "[DONE]" ? event : JSON.stringify(event)}\n\n`).join(""));
  });
  return url;
}

function connect(baseUrl, options = {}) {
  const { jib, records } = stormjib(options);
  const { interactions } = new GoogleGenAI({
    apiKey: "key",
    apiVersion: "v1beta",
    httpOptions: { baseUrl, fetch: jib.fetch },
  });
  const create = (more = {}) => interactions.create({ ...request, ...more }, { maxRetries: 0 });
  const stream = async () => joined(await create({ stream: true }), ({ delta }) => delta?.text);
  return { records, create, stream };
}

test("is retried on a 500 and on a failure inside a 200, and priced", async () => {
  const throttled = { event_type: "error", error: { code: "resource_exhausted", message: "Slow down." } };
  const replies = [
    500,
    { id: "i0", status: "failed" },
    { ...done, steps },
    [EVENTS[0], throttled],
    [...EVENTS, "[DONE]"],
  ];
  const { records, create, stream } = connect(await gemini(...replies));
  expect([(await create()).output_text, await stream()]).toEqual([TEXT, TEXT]);
  expect(records.map(verdicts)).toEqual([
    ["transient", "transient", "ok"],
    ["throttled", "ok"],
  ]);
  for (const { attempts } of records) expect(attempts.at(-1).costUsd).toBeCloseTo(0.00055, 8);
});

test("a stream that stops short never looks whole", async () => {
  await expect(connect(await gemini([...EVENTS.slice(0, 2), "[DONE]"])).stream()).rejects.toThrow();
});

test("falls back to another Gemini, which may be aimock, unless it goes on from what is stored", async () => {
  const baseUrl = await gemini(503, 503, 503, 503, 503);
  const { create, stream } = connect(baseUrl, {
    providers: { a: { api: "gemini", baseUrl }, b: { api: "gemini", baseUrl: await aimock(), apiKey: "key" } },
    routes: { [request.model]: [`a/${request.model}`, "b/gemini-2.5-pro"] },
    retry: { maxAttempts: 2 },
  });
  await expect(create({ previous_interaction_id: "i0" })).rejects.toThrow();
  expect((await create({ stream: false })).steps).toMatchObject(steps);
  expect(await stream()).toBe(TEXT);
});

test("is under a budget, and an agent, which cannot be metered, does not pass one", async () => {
  const { create } = connect(await gemini(), { store: "memory", budgets: [{ usd: 0.000001, per: "day" }] });
  await expect(create()).rejects.toThrow(/budget/i);
  await expect(create({ model: undefined, agent: "deep-research" })).rejects.toThrow(/budget/i);
});

test.each([
  ["safety", "content_policy"],
  ["invalid_request", "bad_request"],
  ["authentication", "bad_key"],
  ["quota_exceeded", "daily_quota"],
])("a stream that fails with %s is not sent again", async (code, reason) => {
  const error = { event_type: "error", error: { code, message: "No more daily." } };
  const { records, stream } = connect(await gemini([EVENTS[0], error], EVENTS));
  await expect(stream()).rejects.toThrow("No more");
  expect(records[0].attempts).toMatchObject([{ reason }]);
});

test("an interaction that policy blocked reaches the caller as it is, and is paid for once", async () => {
  const { records, create } = connect(await gemini({ ...done, status: "failed", errors: [{ code: "safety" }] }));
  expect([(await create()).status, verdicts(records[0])]).toEqual(["failed", ["ok"]]);
});

test.each([
  [[{ event_type: "interaction.requires_action", interaction: { status: "requires_action" } }]],
  [[{ event_type: "interaction.status_update", status: "requires_action" }, "[DONE]"]],
])("a stream that ends by asking for a tool's result is whole", async (ending) => {
  const { records, stream } = connect(await gemini([...EVENTS.slice(0, 2), ...ending]));
  expect([await stream(), verdicts(records[0])]).toEqual([TEXT, ["ok"]]);
});
