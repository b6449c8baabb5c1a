import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AnthropicBedrock, AnthropicBedrockMantle } from "@anthropic-ai/bedrock-sdk";
import * as aws from "@aws-sdk/client-bedrock-runtime";
import { FetchHttpHandler } from "@smithy/fetch-http-handler";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { converse } from "../src/apis/bedrock/converse.js";
import { DEFAULT_TEXT } from "../src/testing/index.js";
import { aimock, joined, TEXT } from "./support/aimock.js";
import * as mock from "./support/bedrock.js";
import { anthropic, chat } from "./support/clients.js";
import { gateway } from "./support/doors.js";
import { provider, stormjib, verdicts } from "./support/harness.js";

const { bedrockServer, CLAUDE_FRAMES, CONVERSE_FRAMES, exception, failure, KEYS, OUR_KEYS } = mock;
const MODEL = "us.anthropic.claude-sonnet-4-6";
const region = "us-east-1";
const asked = { model: MODEL, max_tokens: 200, messages: [{ role: "user", content: "Hello" }] };
const conversing = { modelId: MODEL, messages: [{ role: "user", content: [{ text: "Hello" }] }] };
/** 1,000 tokens in and 100 out, at the price in one region. */
const COST = 0.00495;

beforeEach(() => {
  vi.stubEnv("AWS_BEARER_TOKEN_BEDROCK", undefined);
  vi.stubEnv("AWS_PROFILE", undefined);
});

const claudeSdk = (baseURL, fetch, more = {}) =>
  new AnthropicBedrock({
    ...{ baseURL, fetch, awsRegion: region, maxRetries: 0, ...more },
    ...{ awsAccessKey: KEYS.accessKeyId, awsSecretKey: KEYS.secretAccessKey },
  });
const awsSdk = (endpoint, customFetch) =>
  new aws.BedrockRuntimeClient({
    ...{ endpoint, region, credentials: { ...KEYS }, maxAttempts: 1, defaultsMode: "standard" },
    requestHandler: new FetchHttpHandler({ customFetch }),
  });
const ours = (baseUrl, more = {}) => ({ api: "bedrock", region, baseUrl, credentials: OUR_KEYS, ...more });

const ask = {
  invoke: async (url, fetch) => (await claudeSdk(url, fetch).messages.create(asked)).content[0].text,
  "invoke stream": (url, fetch) => claudeSdk(url, fetch).messages.stream(asked).finalText(),
  converse: async (url, fetch) =>
    (await awsSdk(url, fetch).send(new aws.ConverseCommand(conversing))).output.message.content[0].text,
  "converse stream": async (url, fetch) => {
    const { stream } = await awsSdk(url, fetch).send(new aws.ConverseStreamCommand(conversing));
    return joined(stream, (event) => event.contentBlockDelta?.delta.text);
  },
};

describe.each(Object.keys(ask))("%s", (name) => {
  test("is retried with its signature whole, and priced", async () => {
    const { url } = await bedrockServer(failure(500, "InternalServerException"), failure(424, "ModelErrorException"));
    const { jib, records } = stormjib();
    expect(await ask[name](url, jib.fetch)).toBe(TEXT);
    expect(verdicts(records[0])).toEqual(["transient", "transient", "ok"]);
    expect(records[0].costUsd).toBeCloseTo(COST, 8);
  });

  test("is refused, in AWS's own form, once its budget is spent", async () => {
    const { url, requests } = await bedrockServer();
    const { jib } = stormjib({ store: "memory", budgets: [{ usd: 0.000001, per: "day" }] });
    await expect(ask[name](url, jib.fetch)).rejects.toThrow(/Stormjib: .*budget/i);
    expect(requests).toEqual([]);
  });
});

// aimock's InvokeModel stream lacks the base64 that the SDK needs, so it is read below, for a caller of Messages.
test.each(["invoke", "converse", "converse stream"])("%s reads aimock's answer", async (name) => {
  const { jib, records } = stormjib();
  expect(await ask[name](await aimock(), jib.fetch)).toBe(TEXT);
  expect(verdicts(records[0])).toEqual(["ok"]);
});

describe.each([
  ["invoke stream", CLAUDE_FRAMES, 3],
  ["converse stream", CONVERSE_FRAMES, 2],
])("%s", (name, frames, withContent) => {
  test("hides a throttling frame or a damaged one before content", async () => {
    const damaged = frames[0].map((byte, index) => (index === 100 ? byte ^ 1 : byte));
    const { url } = await bedrockServer(
      { frames: [frames[0], exception("throttlingException")] },
      { frames: [damaged] },
    );
    const { jib, records } = stormjib();
    expect(await ask[name](url, jib.fetch)).toBe(TEXT);
    expect(records[0].attempts.map(({ reason }) => reason)).toEqual(["rate_limited", "malformed", undefined]);
  });

  test.each([
    [[exception("throttlingException")], /Too many requests/],
    [[], /ended before the answer was complete/],
  ])("fails the reader and the record when it breaks after content (%#)", async (ending, message) => {
    const { url } = await bedrockServer({ frames: [...frames.slice(0, withContent), ...ending] });
    const { jib, records } = stormjib();
    await expect(ask[name](url, jib.fetch)).rejects.toThrow(message);
    expect(records[0].outcome).toBe("failed");
  });

  test("has a keep-alive that the SDK passes over", async () => {
    const { url } = await bedrockServer({ frames: [converse.framing.keepAlive, ...frames] });
    expect(await ask[name](url, fetch)).toBe(TEXT);
  });
});

test("frames are passed on whole, wherever the bytes are cut", () => {
  const bytes = Buffer.concat(CONVERSE_FRAMES);
  for (let size = 1; size < 300; size++) {
    const framer = converse.framing.framer();
    const names = [];
    for (let at = 0; at < bytes.length; at += size) {
      const cursor = converse.framing.read(framer.push(bytes.subarray(at, at + size)) ?? new Uint8Array());
      for (let event = cursor.next(); event; event = cursor.next()) names.push(event.name);
    }
    expect(names).toEqual(["messageStart", "contentBlockDelta", "contentBlockStop", "messageStop", "metadata"]);
  }
});

test("another maker's model is priced by what Bedrock adds to its answer", async () => {
  const headers = { "x-amzn-bedrock-input-token-count": "1000", "x-amzn-bedrock-output-token-count": "100" };
  const metrics = { "amazon-bedrock-invocationMetrics": { inputTokenCount: 1000, outputTokenCount: 100 } };
  const frames = [{ generation: "Fair" }, { generation: " wind", ...metrics }].map(mock.chunk);
  const { url } = await bedrockServer({ body: { generation: "Fair wind" }, headers }, { frames });
  const { jib, records } = stormjib({ prices: { "meta.llama": { input: 1, output: 10 } } });
  const input = { modelId: "meta.llama", body: '{"prompt":"Hello"}', contentType: "application/json" };
  await awsSdk(url, jib.fetch).send(new aws.InvokeModelCommand(input));
  const { body } = await awsSdk(url, jib.fetch).send(new aws.InvokeModelWithResponseStreamCommand(input));
  expect(await joined(body, ({ chunk }) => JSON.parse(Buffer.from(chunk.bytes)).generation)).toBe("Fair wind");
  expect(records.map(({ costUsd }) => costUsd)).toEqual([0.002, 0.002]);
});

test("a Converse image is reserved for as an image, and not as its bytes", async () => {
  const { jib } = stormjib({ store: "memory", budgets: [{ usd: 0.1, per: "day" }] });
  const content = [{ image: { format: "png", source: { bytes: new Uint8Array(100_000) } } }];
  const input = { modelId: MODEL, messages: [{ role: "user", content }], inferenceConfig: { maxTokens: 100 } };
  const { stopReason } = await awsSdk((await bedrockServer()).url, jib.fetch).send(new aws.ConverseCommand(input));
  expect(stopReason).toBe("end_turn");
});

test("the gateway serves Bedrock's paths, and signs for itself", async () => {
  const { url, requests } = await bedrockServer();
  const serving = await gateway(url, { providers: { aws: ours(url) }, routes: { [MODEL]: [`aws/${MODEL}`] } });
  for (const name in ask) expect(await ask[name](serving.url, fetch)).toBe(TEXT);
  expect(requests.map(({ signer }) => signer?.id)).toEqual(Array(4).fill(OUR_KEYS.accessKeyId));
});

test.each([
  [
    MODEL,
    { type: "message", content: [{ type: "text", text: "No." }], "amazon-bedrock-guardrailAction": "INTERVENED" },
  ],
  ["arn:aws:sagemaker:us-east-1:123456789012:endpoint/mine", [{ generated_text: TEXT }]],
])("an answer of %s in a form of its own reaches the caller", async (modelId, body) => {
  const { url } = await bedrockServer({ body });
  const command = new aws.InvokeModelCommand({ modelId, body: JSON.stringify(asked) });
  const answer = await awsSdk(url, stormjib().jib.fetch).send(command);
  expect(JSON.parse(answer.body.transformToString())).toEqual(body);
});

test("a stream without Bedrock's metrics is whole only if the model gave a reason for stopping", async () => {
  const frames = [{ generation: TEXT, stop_reason: null }, { stop_reason: "stop" }].map(mock.chunk);
  const { url } = await bedrockServer({ frames }, { frames: frames.slice(0, 1) });
  const client = awsSdk(url, stormjib().jib.fetch);
  const command = new aws.InvokeModelWithResponseStreamCommand({ modelId: "meta.llama3-8b-instruct-v1:0", body: "{}" });
  const read = async () => joined((await client.send(command)).body, () => "x");
  expect(await read()).toBe("xx");
  await expect(read()).rejects.toThrow("before the answer was complete");
});

test("a caller of the Messages endpoint is under a budget at AWS's price, with no provider configured", async () => {
  const { url } = await bedrockServer({ body: { ...mock.CLAUDE_ANSWER, model: "claude-sonnet-5" } });
  const { jib, records } = stormjib({ store: "memory", budgets: [{ usd: 1, per: "day" }] });
  const keys = { awsAccessKey: KEYS.accessKeyId, awsSecretAccessKey: KEYS.secretAccessKey };
  const sdk = new AnthropicBedrockMantle({ baseURL: `${url}/anthropic`, fetch: jib.fetch, awsRegion: region, ...keys });
  await sdk.messages.create({ ...asked, model: "anthropic.claude-sonnet-5" });
  expect(records[0].costUsd).toBeCloseTo(0.0033, 8);
});

describe("a caller that signs", () => {
  test("is sent with its own cap or not at all, however short money is", async () => {
    const { url, requests } = await bedrockServer();
    const { jib } = stormjib({ store: "memory", budgets: [{ usd: 0.3, per: "day" }] });
    const messages = [{ role: "user", content: [{ text: "Hello" }] }];
    const cappedAt = (maxTokens) =>
      awsSdk(url, jib.fetch).send(
        new aws.ConverseCommand({ modelId: MODEL, messages, inferenceConfig: { maxTokens } }),
      );
    await expect(cappedAt(60_000)).rejects.toThrow("It would fit with");
    await cappedAt(9000);
    expect(requests.map(({ signer }) => signer?.id)).toEqual([KEYS.accessKeyId]);
  });

  test("shares a pause with every call of its access key", async () => {
    const { url, requests } = await bedrockServer(failure(429, "ThrottlingException", { "retry-after-ms": "300" }));
    const { jib } = stormjib();
    const refused = new Promise((resolve) => jib.on("attempt", resolve));
    await Promise.all([ask.invoke(url, jib.fetch), refused.then(() => ask["invoke stream"](url, jib.fetch))]);
    expect(Math.min(requests[1].at, requests[2].at) - requests[0].at).toBeGreaterThanOrEqual(295);
  });

  test("keeps its signature at its own target, and gets ours at another model there", async () => {
    const { url, requests } = await bedrockServer(failure(429, "ThrottlingException", { "retry-after": "30" }));
    const routes = { [MODEL]: [`aws/${MODEL}`, "aws/global.anthropic.claude-sonnet-4-6"] };
    const { jib, records } = stormjib({ providers: { aws: ours(url) }, routes });
    await claudeSdk(url, jib.fetch, { defaultHeaders: { "x-stormjib-tenant": "crew" } }).messages.create(asked);
    expect(requests.map(({ signer }) => signer?.id)).toEqual([KEYS.accessKeyId, OUR_KEYS.accessKeyId]);
    expect(requests[1].headers).not.toHaveProperty("x-stormjib-tenant");
    expect(records[0]).toMatchObject({ tenant: "crew", costUsd: 0.0045 });
  });

  async function backedBy(api, model) {
    const down = failure(503, "ServiceUnavailableException");
    const [{ url }, backup] = await Promise.all([bedrockServer(...Array(9).fill(down)), provider({ apiKey: "key" })]);
    const baseUrl = api === "openai" ? `${backup.url}/v1` : backup.url;
    const { jib } = stormjib({
      providers: { aws: { api: "bedrock", baseUrl: url }, backup: { api, baseUrl, apiKey: "key" } },
      routes: { [MODEL]: [`aws/${MODEL}`, `backup/${model}`] },
      retry: { maxAttempts: 2 },
    });
    return { url, backup, jib };
  }

  test.each([anthropic, chat])("falls back to $api, which sees nothing of AWS", async ({ api, model }) => {
    const { url, backup, jib } = await backedBy(api, model);
    expect(await ask.invoke(url, jib.fetch)).toBe(DEFAULT_TEXT);
    expect(await ask["invoke stream"](url, jib.fetch)).toBe(DEFAULT_TEXT);
    expect(JSON.stringify(backup.requests.map(({ headers, body }) => [headers, body]))).not.toMatch(
      /amz|AWS4|bedrock-/,
    );
  });

  test("does not leave its guardrail behind", async () => {
    const { url, backup, jib } = await backedBy("anthropic", anthropic.model);
    const sdk = claudeSdk(url, jib.fetch, { defaultHeaders: { "x-amzn-bedrock-guardrailidentifier": "g1" } });
    await expect(sdk.messages.create(asked)).rejects.toMatchObject({ status: 503 });
    expect(backup.requests).toEqual([]);
  });
});

describe("a bedrock provider", () => {
  async function behind(client, aws, model = MODEL) {
    const vendor = (await provider()).always({ error: "overloaded" });
    const baseUrl = client === chat ? `${vendor.url}/v1` : vendor.url;
    const { jib, records } = stormjib({
      providers: { vendor: { api: client.api, baseUrl }, aws },
      routes: { [client.model]: [`vendor/${client.model}`, `aws/${model}`] },
      retry: { maxAttempts: 2 },
    });
    return { records, ...client.connect(vendor.url, jib.fetch) };
  }

  test.each([MODEL, "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2"])(
    "sends %s what Anthropic's Bedrock SDK does, signed as AWS's signer would",
    async (model) => {
      const { url, requests } = await bedrockServer();
      const { client } = await behind(anthropic, ours(url), model);
      const body = { ...asked, betas: ["context-1m-2025-08-07"] };
      await claudeSdk(url, fetch)
        .beta.messages.stream({ ...body, model })
        .done();
      expect(await client.beta.messages.stream({ ...body, model: anthropic.model }).finalText()).toBe(TEXT);
      const [theirs, mine] = requests;
      expect([mine.path, mine.body]).toEqual([theirs.path, theirs.body]);
      expect(mine.signer).toEqual({ id: OUR_KEYS.accessKeyId, region, service: "bedrock" });
    },
  );

  test("gives even an empty stream in the caller's frames", async () => {
    const empty = { frames: [CLAUDE_FRAMES[0], ...CLAUDE_FRAMES.slice(-2)] };
    const { client, body } = await behind(anthropic, ours((await bedrockServer(empty, empty)).url));
    expect((await client.messages.stream(body).finalMessage()).content).toEqual([]);
  });

  test("streams from aimock", async () => {
    const { client } = await behind(anthropic, ours(await aimock()));
    expect(await client.messages.stream({ ...asked, model: anthropic.model }).finalText()).toBe(TEXT);
  });

  test("answers a caller of another API, through InvokeModel", async () => {
    const { client, body } = await behind(chat, ours((await bedrockServer()).url));
    expect(await client.chat.completions.stream(body).finalContent()).toBe(TEXT);
    expect((await client.chat.completions.create(body)).choices[0].message.content).toBe(TEXT);
  });

  test("signs for the Messages endpoint, with keys from the environment", async () => {
    vi.stubEnv("AWS_ACCESS_KEY_ID", KEYS.accessKeyId);
    vi.stubEnv("AWS_SECRET_ACCESS_KEY", KEYS.secretAccessKey);
    vi.stubEnv("AWS_SESSION_TOKEN", undefined);
    const { url, requests } = await bedrockServer();
    const aws = ours(`${url}/anthropic`, { credentials: undefined });
    const { client, body } = await behind(anthropic, aws, "anthropic.claude-sonnet-5");
    await client.messages.create(body);
    expect(requests[0]).toMatchObject({ path: "/anthropic/v1/messages", signer: { service: "bedrock-mantle" } });
  });

  test("finds a profile through AWS's credential chain", async () => {
    const folder = mkdtempSync(join(tmpdir(), "stormjib-aws-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const profile = `[crew]\naws_access_key_id=${KEYS.accessKeyId}\naws_secret_access_key=${KEYS.secretAccessKey}\n`;
    writeFileSync(join(folder, "credentials"), profile);
    vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", join(folder, "credentials"));
    vi.stubEnv("AWS_CONFIG_FILE", join(folder, "config"));
    vi.stubEnv("AWS_PROFILE", "crew");
    const { url, requests } = await bedrockServer();
    const { client, body } = await behind(anthropic, ours(url, { credentials: undefined }));
    await client.messages.create(body);
    expect(requests[0].signer.id).toBe(KEYS.accessKeyId);
  });

  test("keeps its session token, and what its credentials function threw, from the caller", async () => {
    const echo = { status: 403, body: { message: `x-amz-security-token:${OUR_KEYS.sessionToken}` } };
    const { url } = await bedrockServer(echo);
    for (const credentials of [OUR_KEYS, () => Promise.reject(new Error(OUR_KEYS.sessionToken))]) {
      const routes = { [MODEL]: [`aws/${MODEL}`] };
      const { jib } = stormjib({ providers: { aws: ours(url, { credentials }) }, routes, retry: { maxAttempts: 1 } });
      const response = await jib.fetch(`${url}/model/${MODEL}/invoke`, { method: "POST", body: JSON.stringify(asked) });
      expect(await response.text()).toMatch(/token:\[key\]|No credentials were found[^:]*\(Error\)/);
    }
  });

  test.each([
    ["anthropic.claude-sonnet-5", "https://bedrock-mantle.us-east-1.api.aws/anthropic/v1/messages"],
    [MODEL, `https://bedrock-runtime.us-east-1.amazonaws.com/model/${MODEL}/invoke`],
    [
      "anthropic.claude-sonnet-4-6",
      "https://bedrock-runtime.us-east-1.amazonaws.com/model/anthropic.claude-sonnet-4-6/",
    ],
  ])("calls %s where it is served", async (model, address) => {
    const fetch = vi.fn(async () => new Response("", { status: 529 }));
    const vendor = { api: "anthropic", baseUrl: "http://127.0.0.1:1" };
    const options = { providers: { vendor, aws: ours(undefined) }, routes: { m: ["vendor/m", `aws/${model}`] } };
    const { jib } = stormjib({ ...options, fetch, retry: { maxAttempts: 2 } });
    await jib.fetch(`${vendor.baseUrl}/v1/messages`, { method: "POST", body: '{"model":"m"}' });
    expect(fetch.mock.calls[1][0]).toContain(address);
  });
});
