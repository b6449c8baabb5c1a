import { randomBytes } from "node:crypto";
import { getEventListeners } from "node:events";
import { connect } from "node:net";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { brotliCompressSync, createGzip, deflateSync, gzipSync } from "node:zlib";
import { HttpResponse, http } from "msw";
import { setupServer } from "msw/node";
import { toFile } from "openai";
import { Agent, getGlobalDispatcher, MockAgent, Pool, setGlobalDispatcher } from "undici";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DEFAULT_TEXT } from "../src/testing/index.js";
import { anthropic, chat } from "./support/clients.js";
import { alone, provider, server, stormjib, withBackup } from "./support/harness.js";

const CHAT = "/v1/chat/completions";
const overloaded = { error: "overloaded" };
const question = JSON.stringify({ model: "gpt-4o", messages: [{ role: "user", content: "Hé" }] });
const mocked = { choices: [{ message: { content: "Mocked." }, finish_reason: "stop" }] };
const post = (body, more = {}) => ({ method: "POST", body, ...more });

function useGlobalDispatcher(dispatcher) {
  const before = getGlobalDispatcher();
  setGlobalDispatcher(dispatcher);
  onTestFinished(() => setGlobalDispatcher(before));
}

describe("arguments", () => {
  test.each([
    ["a URL and header pairs", (url) => [new URL(url), post(question, { headers: [["X-Mine", "1"]] })]],
    ["a Request", (url) => [new Request(url, post(question, { headers: { "X-Mine": "1" } }))]],
    ["a Request and init", (url) => [new Request(url, post("{}")), { body: question, headers: { "x-mine": "1" } }]],
    ...Object.entries({
      bytes: () => Buffer.from(question),
      "an ArrayBuffer": () => new TextEncoder().encode(question).buffer,
      "a Blob": () => new Blob([question]),
      "a web stream": () => new Blob([question]).stream(),
      "a Node stream": () => Readable.from([Buffer.from(question)]),
    }).map(([name, body]) => [
      name,
      (url) => [url, { method: "post", body: body(), duplex: "half", headers: new Headers({ "x-mine": "1" }) }],
    ]),
  ])("%s can be sent, and sent again", async (_, args) => {
    const { a, jib, records } = await alone(chat);
    a.next({ error: "server_error" });
    const response = await jib.fetch(...args(a.url + CHAT));
    expect(response).toBeInstanceOf(Response);
    expect(response.url).toBe(a.url + CHAT);
    expect(response.headers.get("x-stormjib-call-id")).toBe(records[0].id);
    expect(await response.clone().json()).toEqual(await response.json());
    expect(a.requests.map(({ raw, headers }) => [String(raw), headers["x-mine"]])).toEqual(
      Array(2).fill([question, "1"]),
    );
  });

  test("what fetch refuses is refused alike", async () => {
    const { a, jib } = await alone(chat);
    const refused = [
      ["not a url"],
      [a.url, { body: "x" }],
      [a.url, post("x", { headers: { "bad name": "1" } })],
      [a.url.replace("//", "//u:p@"), post("x")],
    ];
    for (const args of refused) await expect(jib.fetch(...args)).rejects.toThrow(TypeError);
    await expect(jib.fetch(a.url + CHAT, post(question, { signal: AbortSignal.abort("early") }))).rejects.toBe("early");
    expect(await (await jib.fetch("data:,hello")).text()).toBe("hello");
    expect(a.requests).toEqual([]);
  });

  test("no listener is left on a signal that outlives its calls", async () => {
    const { a, jib } = await alone(chat);
    const { signal } = new AbortController();
    await Promise.all(
      [question, Buffer.from(question)].map(async (body) =>
        (await jib.fetch(a.url + CHAT, post(body, { signal }))).text(),
      ),
    );
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });
});

describe("other paths", () => {
  test("a multipart upload is resent whole after a refusal, and never after a 500", async () => {
    const { a, sdk } = await alone(chat);
    const bytes = randomBytes(200_000);
    const upload = async () => sdk.client.files.create({ file: await toFile(bytes, "a.bin"), purpose: "batch" });
    a.next({ raw: { status: 429, body: {} } }, { raw: { body: { id: "file-1" } } }, { raw: { status: 500, body: {} } });
    expect(await upload()).toMatchObject({ id: "file-1" });
    await expect(upload()).rejects.toMatchObject({ status: 500 });
    expect(a.requests.map(({ raw }) => raw.includes(bytes))).toEqual([true, true, true]);
  });

  test("reads and token counts are resent after any passing failure", async () => {
    const { a, jib, sdk } = await alone(anthropic);
    a.next({ error: "server_error" });
    expect(
      (await sdk.client.messages.countTokens({ model: sdk.body.model, messages: sdk.body.messages })).input_tokens,
    ).toBeGreaterThan(0);
    const bytes = randomBytes(300_000);
    a.next({ raw: { status: 502, body: "" } }, { raw: { body: bytes } });
    expect(bytes.equals(await buffer((await jib.fetch(`${a.url}/v1/files/1/content`)).body))).toBe(true);
  });

  test("a streamed upload is sent once, and a download that is cut errors its body", async () => {
    const { a, jib } = await alone(chat);
    a.next({ raw: { status: 429, body: {} } }, { raw: { body: ["half"] }, fault: "reset" });
    expect((await jib.fetch(`${a.url}/upload`, post(new Blob(["x"]).stream(), { duplex: "half" }))).status).toBe(429);
    await expect((await jib.fetch(`${a.url}/download`)).text()).rejects.toThrow(/connection/);
    expect(a.requests).toHaveLength(2);
  });

  test("bodiless responses and repeated cookies come through", async () => {
    const { url } = await server((request, response) =>
      response.writeHead(request.method === "HEAD" ? 200 : 204, { "set-cookie": ["a=1", "b=2"] }).end(),
    );
    const { jib } = stormjib();
    for (const method of ["HEAD", "DELETE"]) {
      const response = await jib.fetch(url, { method });
      expect([response.ok, response.body, response.headers.getSetCookie()]).toEqual([true, null, ["a=1", "b=2"]]);
    }
  });
});

describe("the connection", () => {
  test("is kept alive between calls, streamed ones too", async () => {
    const a = await provider();
    let connections = 0;
    const relay = await server(async (request, response) => {
      const upstream = await fetch(a.url + request.url, post(await buffer(request)));
      response.writeHead(200, { "content-type": upstream.headers.get("content-type") }).write(await upstream.text());
      setTimeout(() => response.end(), 5);
    });
    relay.on("connection", () => connections++);
    const sdk = chat.connect(relay.url, stormjib().jib.fetch);
    for (const ask of [sdk.ask, sdk.streams.iterator, sdk.streams.iterator, sdk.ask]) {
      await ask();
      await sleep(50);
    }
    expect(connections).toBe(1);
  });

  test.each([
    ["gzip", gzipSync],
    ["deflate", deflateSync],
    ["br", brotliCompressSync],
  ])("a %s reply is decoded, and a cut one retried", async (encoding, compress) => {
    const { a, sdk } = await alone(chat);
    const body = compress(JSON.stringify(mocked));
    const headers = { "content-type": "application/json", "content-encoding": encoding };
    a.next({ raw: { headers, body: body.subarray(0, 20) } }, { raw: { headers, body } });
    expect(await sdk.ask()).toBe("Mocked.");
  });

  test("a compressed stream is passed on as it arrives", async () => {
    const { url } = await server((_, response) => {
      const gzip = createGzip();
      gzip.pipe(response.writeHead(200, { "content-type": "text/event-stream", "content-encoding": "gzip" }));
      gzip.write('data: {"choices":[{"delta":{"content":"Early"}}]}\n\n');
      gzip.flush();
    });
    const sdk = chat.connect(url, stormjib().jib.fetch);
    const stream = await sdk.client.chat.completions.create({ ...sdk.body, stream: true });
    expect((await stream[Symbol.asyncIterator]().next()).value.choices[0].delta.content).toBe("Early");
    stream.controller.abort();
  });

  describe.each([
    ["dispatch", {}],
    ["a given fetch", { fetch }],
  ])("over %s", (_, options) => {
    async function endlessStream(more = {}) {
      const state = { written: 0, closed: false };
      const event = `data: {"choices":[{"delta":{"content":"${"x".repeat(60_000)}"}}]}\n\n`;
      const { url } = await server((_, response) => {
        const fill = () => {
          do state.written += event.length;
          while (response.write(event));
        };
        response.writeHead(200, { "content-type": "text/event-stream" }).on("drain", fill);
        response.on("close", () => Object.assign(state, { closed: true }));
        fill();
      });
      const { jib, records } = stormjib({ ...options, ...more });
      return { state, records, open: () => jib.fetch(url + CHAT, post(question)) };
    }

    test("a slow reader slows the provider, and is not taken for an idle one", async () => {
      const { state, records, open } = await endlessStream({ timeouts: { idle: 200 } });
      const reader = (await open()).body.getReader();
      await sleep(400);
      const stalledAt = state.written;
      expect(stalledAt).toBeLessThan(32e6);
      for (let read = 0; read < stalledAt + 1e6; ) read += (await reader.read()).value.length;
      await reader.cancel();
      await vi.waitFor(() => expect(state.closed).toBe(true));
      expect(records).toMatchObject([{ outcome: "aborted" }]);
    });

    test("a response that is dropped unread gives its connection back", async () => {
      setFlagsFromString("--expose-gc");
      const { state, open } = await endlessStream();
      await open().then(() => {});
      await vi.waitFor(() => {
        runInNewContext("gc")();
        expect(state.closed).toBe(true);
      }, 5000);
    });

    test("a redirect keeps the key at its own origin, and carries none to another", async () => {
      const elsewhere = await provider();
      const keys = [];
      const { url } = await server((request, response) => {
        keys.push(request.headers["x-api-key"]);
        response
          .writeHead(307, {
            location: request.url.startsWith("/moved") ? `${elsewhere.url}${CHAT}?key=secret` : "/moved?key=secret",
          })
          .end();
      });
      const headers = { "x-api-key": "secret", authorization: "secret", "x-custom-token": "secret" };
      const { jib } = stormjib(options);
      const response = await jib.fetch(`${url}${CHAT}?key=secret`, post(question, { headers }));
      expect([response.status, response.redirected, keys]).toEqual([200, true, ["secret", "secret"]]);
      expect(JSON.stringify(elsewhere.requests)).not.toContain("secret");
      expect((await jib.fetch(url + CHAT, post(question, { redirect: "manual" }))).status).toBe(307);
    });
  });

  test("an endless redirect is an error, and is not retried", async () => {
    const { url } = await server((_, response) => response.writeHead(302, { location: "/again" }).end());
    const { jib, records } = stormjib();
    expect((await jib.fetch(url)).status).toBe(502);
    expect(records[0].attempts).toHaveLength(1);
  });

  test("init.dispatcher is used, and its timeouts do not pre-empt ours", async () => {
    const { a, jib, records } = await alone(chat);
    a.always({ delayMs: 1300 });
    const dispatcher = new Agent({ headersTimeout: 1, bodyTimeout: 1 });
    onTestFinished(() => dispatcher.close());
    const dispatch = vi.spyOn(dispatcher, "dispatch");
    await chat.connect(a.url, jib.fetch, { fetchOptions: { dispatcher } }).ask();
    expect([dispatch.mock.calls.length, records[0].attempts.length]).toEqual([1, 1]);
  });

  test("the environment's proxy is used, except for hosts in NO_PROXY", async () => {
    const [proxied, direct] = [await provider(), await provider()];
    const tunnels = [];
    const proxy = (await server(() => {})).on("connect", (request, socket) => {
      tunnels.push(request.url);
      if (request.url !== new URL(proxied.url).host) return socket.destroy();
      const upstream = connect(new URL(proxied.url).port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
      socket
        .on("error", () => {})
        .pipe(upstream.on("error", () => {}))
        .pipe(socket);
    });
    vi.stubEnv("HTTP_PROXY", proxy.url);
    vi.stubEnv("NO_PROXY", new URL(direct.url).host);
    const { jib } = stormjib();
    for (const { url } of [proxied, direct]) expect(await chat.connect(url, jib.fetch).ask()).toBe(DEFAULT_TEXT);
    expect(tunnels).toEqual([new URL(proxied.url).host]);
  });

  test("HTTPS_PROXY is asked for an https origin", async () => {
    const { host } = new URL((await provider()).url);
    const tunnels = [];
    const proxy = (await server(() => {})).on("connect", (request, socket) => {
      tunnels.push(request.url);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    vi.stubEnv("HTTPS_PROXY", proxy.url);
    const { jib } = stormjib({ retry: { maxAttempts: 1 } });
    await expect(chat.connect(`https://${host}`, jib.fetch).ask()).rejects.toMatchObject({ status: 502 });
    expect(tunnels).toEqual([host]);
  });
});

describe("a user's mocks, set up after the instance, keep calls from the provider", () => {
  test.each([
    ["a stubbed global fetch", () => vi.stubGlobal("fetch", async () => Response.json(mocked))],
    [
      "msw",
      (url) => {
        const msw = setupServer(http.post(url + CHAT, () => HttpResponse.json(mocked)));
        msw.listen();
        onTestFinished(() => msw.close());
      },
    ],
    [
      "MockAgent",
      (url) => {
        const agent = new MockAgent();
        agent.disableNetConnect();
        const intercept = () => agent.get(url).intercept({ path: CHAT, method: "POST", body: /hello/ });
        intercept().reply(529, "");
        intercept().reply(200, mocked, { headers: { "content-type": "application/json" } });
        useGlobalDispatcher(agent);
      },
    ],
  ])("%s", async (_, mock) => {
    vi.stubEnv("HTTP_PROXY", (await server(() => {})).url);
    const { a, sdk } = await alone(chat);
    mock(a.url);
    expect(await sdk.ask()).toBe("Mocked.");
    expect(a.requests).toEqual([]);
  });
});

test("it can itself be installed as the global fetch", async () => {
  const { a, jib, records } = await alone(chat);
  a.next(overloaded);
  vi.stubGlobal("fetch", (...args) => jib.fetch(...args));
  expect(await chat.connect(a.url, undefined).ask()).toBe(DEFAULT_TEXT);
  expect([a.requests.length, records.length]).toEqual([2, 1]);
});

test("a listener that throws or rejects harms no call, and can be removed", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const { jib, sdk, records } = await alone(chat);
  const throwing = vi.fn(() => JSON.parse("{"));
  const off = jib.on("attempt", throwing);
  jib.on("call", () => Promise.reject(new Error("Listener.")));
  await sdk.ask();
  off();
  await sdk.ask();
  expect([records.length, throwing.mock.calls.length, warn.mock.calls.length]).toEqual([2, 1, 2]);
});

test("a POST that was acted on is not repeated because the page it redirects to refuses", async () => {
  const methods = [];
  const { url } = await server(({ method }, response) => {
    methods.push(method);
    response.writeHead(method === "POST" ? 303 : 429, { location: "/result" }).end();
  });
  expect((await stormjib().jib.fetch(`${url}/v1/batches`, post("{}"))).status).toBe(429);
  expect(methods).toEqual(["POST", "GET"]);
});

test("a pool that is bound to one origin is not given another's request", async () => {
  const { a, b, jib } = await withBackup(chat);
  const dispatcher = new Pool(a.url);
  onTestFinished(() => dispatcher.close());
  a.always(overloaded);
  await chat.connect(a.url, jib.fetch, { fetchOptions: { dispatcher } }).ask();
  expect(JSON.stringify(a.requests)).not.toContain("key-b");
  expect(b.requests).toHaveLength(1);
});

test("a 200 that only complains is no answer", async () => {
  const { a, sdk } = await alone(chat);
  a.next({ raw: { body: { message: "Internal server error" } } }, { raw: { body: { detail: "Upstream failed" } } });
  expect(await sdk.ask()).toBe(DEFAULT_TEXT);
});

test("a framework's own Response adds nothing to the provider's content type", async () => {
  const { a, jib } = await alone(chat);
  class FrameworkResponse extends Response {
    constructor(body, init) {
      super(body, { headers: { "content-type": "text/plain" }, ...init });
    }
  }
  vi.stubGlobal("Response", FrameworkResponse);
  const response = await jib.fetch(a.url + CHAT, post(question));
  expect(response.headers.get("content-type")).toBe("application/json");
});
