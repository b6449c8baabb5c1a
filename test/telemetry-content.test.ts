import { metrics } from "@opentelemetry/api";
import { expect, it, vi } from "vitest";
import { chat, OFFICIAL, PROMPT } from "./support/clients.js";
import { gateway } from "./support/doors.js";
import { alone, provider, stormjib } from "./support/harness.js";
import { registerSdk } from "./support/telemetry.js";

const CAPTURE = { telemetry: { captureContent: true } };
const ANSWER = "Ahoy there, sailor.";

type Otel = ReturnType<typeof registerSdk>;

/** The attributes of our spans for calls. An SDK may write spans of its own. */
const calls = (otel: Otel) =>
  otel.spans().flatMap(({ attributes }) => ("stormjib.call_id" in attributes ? [attributes] : []));
const captured = (otel: Otel, name: string) => calls(otel).map((attributes) => JSON.parse(String(attributes[name])));

it.each(OFFICIAL)("holds no prompt, answer or key by default, from $name", async (client) => {
  const otel = registerSdk();
  const { a, sdk } = await alone(client);
  const message = `Refused ${PROMPT} from caller-key`;
  a.next({ raw: { status: 500, body: { error: { message, type: message, code: message } } } }).always({ text: ANSWER });
  await sdk.ask();
  await sdk.streams.iterator();
  expect(calls(otel)).toHaveLength(2);
  expect(await otel.everything()).not.toMatch(/Say hello|Ahoy|caller-key/);
});

it.each(OFFICIAL)("captures the prompt and the answer when asked to, whole or streamed, from $name", async (client) => {
  const otel = registerSdk();
  const { a, sdk } = await alone(client, CAPTURE);
  a.always({ text: ANSWER });
  expect([await sdk.ask(), await sdk.streams.iterator()]).toEqual([ANSWER, ANSWER]);
  expect(captured(otel, "gen_ai.input.messages")).toEqual(
    Array(2).fill([{ role: "user", parts: [{ type: "text", content: PROMPT }] }]),
  );
  expect(captured(otel, "gen_ai.output.messages")).toEqual(
    Array(2).fill([{ role: "assistant", parts: [{ type: "text", content: ANSWER }], finish_reason: "stop" }]),
  );
});

it.each([
  ["SPAN_ONLY", {}, true],
  ["EVENT_ONLY", {}, false],
  ["SPAN_ONLY", { telemetry: { captureContent: false } }, false],
])("reads the standard switch %s, with the options %j", async (value, options, isCaptured) => {
  vi.stubEnv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_CONTENT", value);
  const otel = registerSdk();
  await (await alone(chat, options)).sdk.ask();
  expect((await otel.everything()).includes(PROMPT)).toBe(isCaptured);
});

it("captures instructions, tools and their calls", async () => {
  const otel = registerSdk();
  const { a, sdk } = await alone(chat, CAPTURE);
  a.next({ toolCalls: [{ name: "tide", input: { port: "Oslo", "caller-key": 1 } }] });
  const messages = [{ role: "system", content: "Be brief." }, ...sdk.body.messages];
  const tools = [{ type: "function", function: { name: "tide", parameters: { type: "object" } } }];
  await sdk.client.chat.completions.stream({ ...sdk.body, messages, tools }).done();
  expect(captured(otel, "gen_ai.system_instructions")).toEqual([[{ type: "text", content: "Be brief." }]]);
  expect(captured(otel, "gen_ai.tool.definitions")).toMatchObject([[{ name: "tide" }]]);
  expect(captured(otel, "gen_ai.output.messages")).toMatchObject([
    [{ finish_reason: "tool_call", parts: [{ name: "tide", arguments: { port: "Oslo", "[key]": 1 } }] }],
  ]);
});

it("strikes out every key, even with capture on", async () => {
  vi.stubEnv("ANTHROPIC_API_KEY", "SECRET-from-environment");
  const otel = registerSdk();
  const a = await provider();
  const unused = {
    api: "openai",
    baseUrl: a.url,
    apiKey: "SECRET-unused",
    headers: { "x-proxy": "Bearer SECRET-header" },
  };
  const { jib } = stormjib({ ...CAPTURE, providers: { unused } });
  const known = "SECRET-in-query SECRET-from-environment SECRET-unused SECRET-header";
  const unknown = `https://files.test/a?x=1&api_key=SECRET sk-SECRET${"0".repeat(20)} Bearer SECRET${"0".repeat(20)}`;
  const text = `Keys: ${known} ${unknown}`;
  const refusal = { raw: { status: 400, body: { error: { message: text, status: text } } } };
  a.next(refusal, { text });
  const atTheCut = `${".".repeat(16_376)}SECRET-unused`;
  const body = JSON.stringify({ contents: [{ role: "user", parts: [{ text }, { text: atTheCut }] }] });
  const url = `${a.url}/v1beta/models/gemini-2.5-flash:generateContent?key=SECRET-in-query`;
  const post = () => jib.fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body });
  expect([(await post()).status, await (await post()).text()]).toEqual([400, expect.stringContaining(text)]);
  await jib.fetch(`${a.url}/v1beta/files?key=SECRET-in-query`);

  expect(calls(otel)).toHaveLength(3);
  expect(calls(otel)[1]?.["gen_ai.output.messages"]).toContain(
    "Keys: [key] [key] [key] [key] https://files.test/a?x=1&",
  );
  expect(await otel.everything()).not.toContain("SECRET");
});

it("keeps the latest messages of a long conversation", async () => {
  const otel = registerSdk();
  const { sdk } = await alone(chat, CAPTURE);
  const messages = Array.from({ length: 9 }, (_, turn) => ({
    role: turn % 2 ? "assistant" : "user",
    content: String(turn).repeat(20_000),
  }));
  await sdk.client.chat.completions.create({ ...sdk.body, messages });
  expect(captured(otel, "gen_ai.input.messages")).toMatchObject([
    ["6", "7", "8"].map((turn) => ({ parts: [{ content: turn.repeat(16_384) }] })),
  ]);
});

it("says why it left out a request that it cannot read, and does not copy it raw", async () => {
  const otel = registerSdk();
  const { a, sdk } = await alone(chat, CAPTURE);
  a.next({ error: "bad_request" });
  await expect(
    sdk.client.chat.completions.create({ ...sdk.body, connector: { password: "SECRET" } }),
  ).rejects.toThrow();
  expect(calls(otel)).toMatchObject([{ "stormjib.input.omitted": expect.stringContaining("connector") }]);
  expect(await otel.everything()).not.toContain("SECRET");
});

it.each([false, true])(
  "gives a call in flight a span, with no content, when a reload switches capture from %s",
  async (was) => {
    const otel = registerSdk();
    const a = await provider();
    const { url, reconfigure } = await gateway(a.url, { telemetry: { captureContent: was } });
    const createCounter = vi.spyOn(metrics.getMeter("stormjib"), "createCounter");
    a.always(() => {
      reconfigure({ telemetry: { captureContent: !was } });
      return {};
    });
    await chat.connect(url).ask();
    await chat.connect(url).ask();
    expect(calls(otel).map((attributes) => "gen_ai.input.messages" in attributes)).toEqual([false, !was]);
    expect((await otel.collect())["stormjib.calls"]).toMatchObject([{ value: 2 }]);
    expect(createCounter).not.toHaveBeenCalled();
  },
);
