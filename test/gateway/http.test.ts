import { once } from "node:events";
import { connect } from "node:net";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { serve } from "../../src/cli/serve.js";
import { urlOf } from "../../src/gateway/address.js";
import { gateway, predefinedAt } from "../support/doors.js";
import { provider } from "../support/harness.js";
import { begin, CHAT, chatBody, get, post, read } from "./requests.js";

async function started() {
  const a = await provider();
  return { a, ...(await gateway(a.url)) };
}

async function connected(url) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  return socket;
}

test("a slash too many and a byte order mark are dropped", async () => {
  const { a, url } = await started();
  const body = JSON.stringify(chatBody());
  for (const path of [`${CHAT}/`, "/v1//chat/completions", `/${CHAT}`]) await post(url, path, `\ufeff${body}`);
  expect(a.requests.map(({ path, raw }) => [path, Buffer.from(raw).toString()])).toEqual(Array(3).fill([CHAT, body]));
});

test("a 404 blames the base URL or the method only where that is at fault", async () => {
  const { url } = await started();
  const answers = [post(url, "/chat/completions"), post(url, "/v1/v1/messages"), get(url, CHAT), get(url, "/v1/files")];
  expect((await Promise.all(answers)).map(({ body }) => /base URL|only POST/.exec(body)?.[0])).toEqual([
    "base URL",
    "base URL",
    "only POST",
    undefined,
  ]);
});

test("a client that asks before it uploads is told to go on only if it is not refused", async () => {
  const { url } = await started();
  const wanted = begin(url, CHAT, { headers: { expect: "100-continue" } });
  wanted.request.on("continue", () => wanted.request.end(JSON.stringify(chatBody())));
  expect((await read(await wanted.response)).status).toBe(200);

  const large = begin(url, CHAT, { headers: { expect: "100-continue", "content-length": 51 * 1024 * 1024 } });
  const goOn = vi.fn();
  large.request.on("continue", goOn);
  expect((await read(await large.response)).status).toBe(413);
  expect(goOn).not.toHaveBeenCalled();
});

test("pipelined calls run in turn, and none outlives its client", async () => {
  const { a, url, records } = await started();
  const body = JSON.stringify(chatBody({ stream: true }));
  a.next({});
  a.always({ fault: "stall", at: "midway" });
  const socket = await connected(url);
  socket.write(`POST ${CHAT} HTTP/1.1\r\nhost: localhost\r\ncontent-length: ${body.length}\r\n\r\n${body}`.repeat(3));
  await vi.waitUntil(() => records.length === 1 && a.open > 0, { interval: 5 });
  socket.destroy();
  await vi.waitUntil(() => a.open === 0, { interval: 5 });
  expect(records.map(({ outcome }) => outcome)).toEqual(["ok", "aborted"]);
});

test("clients are pointed at an address that they can call", () => {
  expect(["0.0.0.0", "::", "::1", "[::1]"].map((host) => urlOf(host, 1))).toEqual([
    "http://127.0.0.1:1",
    "http://127.0.0.1:1",
    "http://[::1]:1",
    "http://[::1]:1",
  ]);
});

describe("stopping", () => {
  async function stoppable() {
    const a = await provider();
    const options = { providers: predefinedAt(a.url), store: "memory" };
    return { a, ...(await serve({ options, port: 0, quiet: true })) };
  }

  test("does not wait for connections that have made no request", async () => {
    const { url, close } = await stoppable();
    const [silent, unfinished] = await Promise.all([connected(url), connected(url)]);
    unfinished.write("POST /v1/mess");
    await get(url, "/livez");
    const hungUp = [silent, unfinished].map((socket) => once(socket.resume(), "close"));
    await close();
    expect(await Promise.all(hungUp)).toEqual([[false], [false]]);
  });

  test("waits for a large answer that is still being read", async () => {
    const { a, url, close } = await stoppable();
    const text = "x".repeat(12 * 1024 * 1024);
    a.next({ text });
    const { request, response } = begin(url, CHAT);
    request.end(JSON.stringify(chatBody()));
    const unread = await response;
    const closed = close();
    expect((await read(unread)).json.choices[0].message.content).toHaveLength(text.length);
    await closed;
  });
});
