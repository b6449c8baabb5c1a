import { AnthropicBedrockMantle } from "@anthropic-ai/bedrock-sdk";
import { AnthropicVertex } from "@anthropic-ai/vertex-sdk";
import { GoogleGenAI } from "@google/genai";
import { AzureOpenAI } from "openai";
import { describe, expect, test, vi } from "vitest";
import { DEFAULT_TEXT } from "../src/testing/index.js";
import { anthropic, chat, google, responses } from "./support/clients.js";
import { baseUrl, provider, stormjib, verdicts } from "./support/harness.js";

const authClient = { getRequestHeaders: async () => new Headers({ authorization: "Bearer token" }) };
const token = async () => "token";
const VERTEX = { api: "vertex", project: "ship", region: "europe-west1", apiKey: token };
const AZURE = { apiVersion: "2025-04-01-preview", apiKey: "secret" };
const once = { maxRetries: 0 };

const createMessage = (client, body, stream) => client.messages.create({ ...body, stream });
const createCompletion = (client, body, stream) =>
  client.chat.completions.create({ ...body, stream, ...(stream && { stream_options: { include_usage: true } }) });
const createResponse = (client, body, stream) => client.responses.create({ ...body, stream });
const generate = ({ models }, body, stream) =>
  stream ? models.generateContentStream(body) : models.generateContent(body);
const vertexClaude = (url, more = {}) =>
  new AnthropicVertex({
    baseURL: `${url}/v1`,
    projectId: "ship",
    region: "europe-west1",
    authClient,
    ...once,
    ...more,
  });

const CLOUDS = [
  [
    "Azure, Chat",
    chat,
    createCompletion,
    (url) => [{ api: "azure", baseUrl: url, ...AZURE }, new AzureOpenAI({ endpoint: url, ...AZURE, ...once })],
  ],
  [
    "Azure, Responses with a token",
    responses,
    createResponse,
    (url) => [
      { api: "azure", baseUrl: url, apiVersion: "preview", apiKey: token },
      new AzureOpenAI({ endpoint: url, apiVersion: "preview", azureADTokenProvider: token, ...once }),
    ],
  ],
  [
    "Bedrock",
    anthropic,
    createMessage,
    (url) => [
      { api: "bedrock", baseUrl: `${url}/anthropic`, apiKey: "secret" },
      new AnthropicBedrockMantle({ baseURL: `${url}/anthropic`, apiKey: "secret", ...once }),
    ],
  ],
  ["Vertex, Claude", anthropic, createMessage, (url) => [{ ...VERTEX, baseUrl: `${url}/v1` }, vertexClaude(url)]],
  [
    "Vertex, Gemini",
    google,
    generate,
    (url) => [
      { ...VERTEX, baseUrl: `${url}/v1` },
      new GoogleGenAI({
        vertexai: true,
        project: "ship",
        location: "europe-west1",
        apiVersion: "v1",
        googleAuthOptions: { authClient },
        httpOptions: { baseUrl: url },
      }),
    ],
  ],
];

const MEANINGFUL = ["authorization", "api-key", "x-api-key", "x-goog-api-key", "anthropic-version", "content-type"];
const essence = ({ method, path, headers, body }) => ({
  method,
  path,
  body,
  headers: MEANINGFUL.map((name) => headers[name]),
});

/** A vendor's own API that is down, with `cloud` behind it. */
async function behindVendor(client, cloud) {
  const vendor = (await provider()).always({ error: "overloaded" });
  const { jib, records } = stormjib({
    providers: { vendor: { api: client.api, baseUrl: baseUrl(client.api, vendor.url) }, cloud },
    routes: { [client.model]: [`vendor/${client.model}`, `cloud/${client.model}`] },
    retry: { maxAttempts: 2 },
  });
  return { records, sdk: client.connect(vendor.url, jib.fetch) };
}

describe.each(CLOUDS)("%s", (_, client, create, setUp) => {
  test.each([false, true])("gets just what the vendor's own SDK sends (streamed: %s)", async (stream) => {
    const cloud = (await provider()).always({ raw: { status: 400, body: { error: { message: "Noted." } } } });
    const [options, ownSdk] = setUp(cloud.url);
    const { sdk } = await behindVendor(client, options);
    for (const sender of [ownSdk, sdk.client]) await expect(create(sender, sdk.body, stream)).rejects.toThrow();
    const [theirs, ours] = cloud.requests.map(essence);
    expect(cloud.requests).toHaveLength(2);
    expect(ours).toEqual(theirs);
  });
});

test.each([
  [{ api: "bedrock", region: "us-east-1" }, "https://bedrock-mantle.us-east-1.api.aws/anthropic/v1/messages"],
  [
    { ...VERTEX, region: "us-east5" },
    "https://us-east5-aiplatform.googleapis.com/v1/projects/ship/locations/us-east5/",
  ],
  [{ ...VERTEX, region: "global" }, "https://aiplatform.googleapis.com/v1/projects/ship/locations/global/"],
  [{ ...VERTEX, region: "eu" }, "https://aiplatform.eu.rep.googleapis.com/v1/projects/ship/locations/eu/"],
])("%j has its cloud's own address", async (cloud, address) => {
  const fetch = vi.fn(async () => new Response("", { status: 529 }));
  const vendor = { api: "anthropic", baseUrl: "http://127.0.0.1:1" };
  const routes = { claude: ["vendor/claude", "cloud/claude"] };
  const { jib } = stormjib({
    fetch,
    routes,
    providers: { vendor, cloud: { apiKey: "k", ...cloud } },
    retry: { maxAttempts: 2 },
  });
  await jib.fetch(`${vendor.baseUrl}/v1/messages`, { method: "POST", body: '{"model":"claude"}' });
  expect(fetch.mock.calls[1][0]).toContain(address);
});

test("Azure with no apiVersion is called at /openai/v1, with the provider's headers", async () => {
  const cloud = await provider();
  const { sdk } = await behindVendor(chat, {
    api: "azure",
    baseUrl: cloud.url,
    apiKey: "secret",
    headers: { "X-Team": "deck" },
  });
  expect(await sdk.ask()).toBe(DEFAULT_TEXT);
  expect(cloud.requests[0]).toMatchObject({
    path: "/openai/v1/chat/completions",
    headers: { "api-key": "secret", "x-team": "deck" },
  });
});

test("a token is asked for anew each time, and a failure to get one shows none of its text", async () => {
  const cloud = await provider();
  const apiKey = vi
    .fn()
    .mockResolvedValueOnce("first")
    .mockResolvedValueOnce("second")
    .mockRejectedValue(new Error("hunter2"));
  const { sdk, records } = await behindVendor(chat, { api: "openai-chat", baseUrl: `${cloud.url}/v1`, apiKey });
  await sdk.ask();
  await sdk.ask();
  await expect(sdk.ask()).rejects.toMatchObject({ status: 503 });
  expect(cloud.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer first", "Bearer second"]);
  expect(records[2].attempts[1].reason).toBe("no_token");
  expect(JSON.stringify(records)).not.toContain("hunter2");
});

test("a caller on Vertex falls back to Anthropic's own API", async () => {
  const [cloud, vendor] = [(await provider()).always({ raw: { status: 529, body: "" } }), await provider()];
  const { model } = anthropic;
  const { jib, records } = stormjib({
    providers: {
      cloud: { ...VERTEX, baseUrl: `${cloud.url}/v1` },
      anthropic: { baseUrl: vendor.url, apiKey: "secret" },
    },
    routes: { [model]: [`cloud/${model}`, `anthropic/${model}`] },
  });
  const { body } = anthropic.connect(vendor.url, undefined);
  expect((await vertexClaude(cloud.url, { fetch: jib.fetch }).messages.create(body)).content[0].text).toBe(
    DEFAULT_TEXT,
  );
  expect(verdicts(records[0])).toEqual(["transient", "transient", "ok"]);
});

test("a key of ours that a provider quotes in its error does not reach the caller", async () => {
  const a = (await provider()).always({ raw: { status: 401, body: { error: { message: "Bad key sk-our-own-key" } } } });
  const { jib } = stormjib({
    providers: { openai: { baseUrl: `${a.url}/v1`, apiKey: "sk-our-own-key" } },
    routes: { "gpt-4o": ["openai/gpt-4o"] },
  });
  await expect(chat.connect(a.url, jib.fetch).ask()).rejects.toThrow("Bad key [key]");
});

test("a quoted key that begins with another of ours is removed whole", async () => {
  const quoted = { error: { message: "Bad token sk-our-own-key-for-the-proxy." } };
  const a = (await provider()).always({ raw: { status: 401, body: quoted } });
  const headers = { "x-proxy-token": "Bearer sk-our-own-key-for-the-proxy" };
  const { jib } = stormjib({
    providers: { openai: { baseUrl: `${a.url}/v1`, apiKey: "sk-our-own-key", headers } },
    routes: { "gpt-4o": ["openai/gpt-4o"] },
  });
  await expect(chat.connect(a.url, jib.fetch).ask()).rejects.toThrow("Bad token [key].");
});

test("a cloud's missing options are named", () => {
  expect(() => stormjib({ providers: { gcp: { api: "vertex", region: "eu" } } })).toThrow(
    "providers.gcp.project is needed for vertex",
  );
});

test("a compatible server needs its address, or its prompts would go to OpenAI", () => {
  expect(() => stormjib({ providers: { local: { api: "openai-chat" } } })).toThrow("providers.local.baseUrl is needed");
});
