import { describe, expect, test } from "vitest";
import { DEFAULT_TEXT } from "../src/testing/index.js";
import { anthropic, chat, google, responses } from "./support/clients.js";
import { alone, provider, stormjib, verdicts, withBackup } from "./support/harness.js";

const HALVES = new Map([
  [anthropic, { content: [{ type: "text", text: "Half" }], stop_reason: null }],
  [chat, { choices: [{ message: { content: "Half" }, finish_reason: null }] }],
  [responses, { status: "in_progress", output: [] }],
  [google, { candidates: [{ content: { parts: [{ text: "Half" }] } }] }],
]);
const EMPTY = { text: "" };

describe.each([...HALVES.keys()])("$name", (client) => {
  const readers = (sdk) => [sdk.ask, Object.values(sdk.streams)[0]];

  test("an unstreamed answer needs the proof that a stream does", async () => {
    const { a, sdk, records } = await alone(client);
    a.next({ raw: { body: {} } }, { raw: { body: HALVES.get(client) } });
    expect(await sdk.ask()).toBe(DEFAULT_TEXT);
    expect(records[0].attempts.map(({ reason }) => reason)).toEqual(["cut_short", "cut_short", undefined]);
  });

  test("an empty answer is tried again, and if all are empty the caller gets the last", async () => {
    const { a, sdk, records } = await alone(client);
    for (const read of readers(sdk)) {
      a.next(EMPTY);
      expect(await read()).toBe(DEFAULT_TEXT);
      a.next(EMPTY, EMPTY, EMPTY);
      expect(await read()).toBeFalsy();
    }
    expect(records.map(({ outcome, attempts }) => `${outcome} ${attempts.length}`)).toEqual([
      "ok 2",
      "ok 3",
      "ok 2",
      "ok 3",
    ]);
  });

  test.each(["length", "refusal"])("one that stopped for %s is a real one", async (stop) => {
    const { a, sdk } = await alone(client);
    a.always({ ...EMPTY, stop });
    for (const read of readers(sdk)) await read();
    expect(a.requests).toHaveLength(2);
  });
});

test("silence after a tool's result is a real answer", async () => {
  const { a, sdk } = await alone(anthropic);
  a.always(EMPTY);
  const messages = [
    ...sdk.body.messages,
    { role: "assistant", content: [{ type: "tool_use", id: "toolu_1", name: "f", input: {} }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "toolu_1", content: "Done." }] },
  ];
  await sdk.client.messages.create({ ...sdk.body, messages, tools: [{ name: "f", input_schema: { type: "object" } }] });
  expect(a.requests).toHaveLength(1);
});

test("a translated answer is held to the same, and the last empty one comes in the caller's API", async () => {
  const b = await provider();
  const providers = {
    b: { api: "openai", baseUrl: `${b.url}/v1`, apiKey: "key" },
    a: { api: "anthropic", baseUrl: (await provider()).always({ error: "bad_key" }).url, apiKey: "key" },
  };
  const { jib } = stormjib({ providers, routes: { [anthropic.model]: ["b/gpt-4o", "a/claude"] } });
  const sdk = anthropic.connect(providers.a.baseUrl, jib.fetch);
  b.next({ raw: { body: HALVES.get(chat) } });
  expect(await sdk.ask()).toBe(DEFAULT_TEXT);
  b.always(EMPTY);
  expect([await sdk.ask(), await sdk.streams.helper()]).toEqual(["", ""]);
});

test.each([
  [409, { error: { message: "Try again." } }],
  [499, { error: { message: "Cancelled." } }],
  [400, "<html>Bad Request</html>"],
  [404, "404 page not found"],
])("a %i that says nothing of the request is retried, and then switched", async (status, body) => {
  const { a, sdk, records } = await withBackup(chat);
  a.always({ raw: { status, body } });
  expect(await sdk.ask()).toBe(DEFAULT_TEXT);
  expect(verdicts(records[0])).toEqual(["transient", "transient", "ok"]);
});
