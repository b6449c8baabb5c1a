import { describe, expect, test, vi } from "vitest";
import { anthropic, FRAMEWORKS, OFFICIAL } from "./support/clients.js";
import { alone, baseUrl, provider, stormjib, verdicts, withBackup } from "./support/harness.js";

const CONTINUE = { stream: { recover: "continue" } };
const WHOLE = "one two three four five six seven eight nine";
const cut = (more = {}) => ({ text: WHOLE, fault: "reset", at: "midway", ...more });
const usage = { inputTokens: 10, outputTokens: 5 };

describe.each([...OFFICIAL, ...FRAMEWORKS])("$name", (client) => {
  test.each([
    ["the last few words", "four five six seven eight nine"],
    ["the whole beginning", WHOLE],
  ])("gets one whole text when the model repeats %s", async (_, text) => {
    const { a, sdk } = await alone(client, CONTINUE);
    for (const read of Object.values(sdk.streams)) {
      for (const failure of [{}, { fault: "end" }, { fault: undefined, error: "overloaded" }]) {
        a.next(cut(failure), { text });
        expect(await read()).toBe(WHOLE);
      }
    }
  });
});

describe.each(OFFICIAL)("$name", (client) => {
  test("survives a second break, and a failure in between", async () => {
    const { a, sdk, records } = await alone(client, CONTINUE);
    const longer = `${WHOLE} ten eleven twelve thirteen fourteen fifteen`;
    a.next(cut(), { error: "overloaded" }, cut({ text: longer }), { text: longer });
    expect(await (sdk.streams.helper ?? sdk.streams.iterator)()).toBe(longer);
    expect(verdicts(records[0])).toEqual(["transient", "transient", "transient", "ok"]);
  });

  test.each(OFFICIAL)("is continued by $name, which gets the text so far and then a user turn", async (other) => {
    const [a, b] = [
      (await provider()).next(cut()).always({ error: "overloaded" }),
      (await provider()).always({ text: WHOLE }),
    ];
    const prefer = other.name.endsWith("Responses") ? "responses" : "chat";
    const { jib } = stormjib({
      ...CONTINUE,
      providers: {
        a: { api: client.api, baseUrl: baseUrl(client.api, a.url) },
        b: { api: other.api, baseUrl: baseUrl(other.api, b.url), prefer },
      },
      routes: { [client.model]: [`a/${client.model}`, `b/${other.model}`] },
    });
    const { streams } = client.connect(a.url, jib.fetch);
    expect(await (streams.helper ?? streams.iterator)()).toBe(WHOLE);
    const { messages, input, contents } = b.requests[0].body;
    const turns = (messages ?? input ?? contents).slice(-2);
    expect(turns.map(({ role }) => role.replace("model", "assistant"))).toEqual(["assistant", "user"]);
    expect(JSON.stringify(turns[0])).toContain("one two three");
  });

  test("when nothing helps, the caller sees the error that broke the stream", async () => {
    const { a, b, sdk } = await withBackup(client, CONTINUE);
    a.next(cut()).always({ error: "bad_request" });
    b.always({ error: "bad_request" });
    await expect(sdk.streams.iterator()).rejects.toThrow(/connection to .* failed/);
    expect(b.requests).toHaveLength(1);
  });

  test.each([
    ["a tool call", { toolCalls: ["Seoul", "Busan", "Jeju"].map((city) => ({ name: "weather", input: { city } })) }],
    ["thinking", { thinking: `${WHOLE} ${WHOLE} ${WHOLE}`, text: "Done." }],
  ])("a break inside %s fails loudly", async (_, reply) => {
    const { a, sdk, records } = await alone(client, CONTINUE);
    // Google's SDK warns when a tool call is read as text.
    vi.spyOn(console, "warn").mockImplementation(() => {});
    a.always({ ...reply, fault: "end" });
    await expect(sdk.streams.iterator()).rejects.toThrow();
    expect([a.requests.length, records[0].outcome]).toEqual([1, "failed"]);
  });
});

test("the caller sees one opening, one ending and the usage of both parts", async () => {
  const { a, sdk, records } = await alone(anthropic, CONTINUE);
  a.next(cut({ usage }), { text: WHOLE, usage });
  const stream = sdk.client.messages.stream(sdk.body);
  const types = [];
  for await (const { type } of stream) if (type !== "content_block_delta") types.push(type);
  expect(types).toEqual([
    "message_start",
    "content_block_start",
    "content_block_stop",
    "message_delta",
    "message_stop",
  ]);
  const summed = (await stream.finalMessage()).usage;
  expect([summed.input_tokens, summed.output_tokens]).toEqual([20, records[0].usage.outputTokens]);
  expect(summed.output_tokens).toBeGreaterThan(5);
});

test("structured output is not continued", async () => {
  const { a, sdk } = await alone(anthropic, CONTINUE);
  a.always(cut({ text: '{"a": "one two three four"}' }));
  const format = { type: "json_schema", schema: { type: "object", properties: {}, additionalProperties: false } };
  await expect(sdk.client.messages.stream({ ...sdk.body, output_config: { format } }).finalMessage()).rejects.toThrow();
  expect(a.requests).toHaveLength(1);
});
