import { expect, test } from "vitest";
import { VirtualClock } from "../../test/support/virtual-clock.js";
import { optionsSchema } from "../config/schema.js";
import { validate } from "../config/validate.js";
import { loadPrices } from "../spend/prices.js";
import { Engine } from "./engine.js";
import { LlmRequest } from "./request.js";

await loadPrices();

const MINUTE = 60_000;
const event = (type, rest = {}) => `event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`;
const OPENING = event("message_start");
const CONTENT = event("content_block_delta", { delta: { text: "Hi" } });
const CLOSING = event("message_stop");
const ROUTE = {
  providers: {
    a: { api: "anthropic", baseUrl: "http://127.0.0.1:1" },
    b: { api: "anthropic", baseUrl: "http://127.0.0.1:2" },
  },
  routes: { m: ["a/m", "b/m"] },
};

/** One call on a virtual clock, over a transport that the test speaks for. */
function call({ streamed = true, headers = {}, body: more, ...options } = {}) {
  const clock = new VirtualClock();
  const sent = [];
  const exchange = (request, receiver) => {
    const provider = {
      origin: request.origin,
      at: clock.time,
      head: (status = 200, more = {}) =>
        receiver.onHead({ status, statusText: "", headers: { "request-id": "r", ...more } }),
      say: (text) => receiver.onData(Buffer.from(text)),
      end: () => receiver.onEnd(),
    };
    return {
      send: () => sent.push(provider),
      resume() {},
      abort: () => Object.assign(provider, { abortedAt: clock.time }),
    };
  };
  const got = { body: "" };
  const write = (chunk) => Boolean(Object.assign(got, { body: got.body + Buffer.from(chunk) }));
  const open = (head) => Object.assign(got, { head, headAt: clock.time });
  const end = (ending = "end") => Object.assign(got, { ending, endAt: clock.time });
  const responder = { open, write, end, fail: end, send: (head, body) => [open(head), write(body), end()] };
  const engine = new Engine(validate(optionsSchema, options), clock, { exchange });
  const body = JSON.stringify({ model: "m", stream: streamed, ...more });
  engine.handle(
    new LlmRequest({ method: "POST", origin: "http://127.0.0.1:1", path: "/v1/messages", headers, body }),
    responder,
  );
  return { clock, sent, got };
}

test("a held stream gets anonymous headers after 15 s, then keep-alives, then the answer", () => {
  const { clock, sent, got } = call();
  sent[0].head();
  sent[0].say(OPENING);
  clock.advance(31_000);
  expect(got.headAt).toBe(15_000);
  expect(Object.keys(got.head.headers)).toEqual(["content-type", "cache-control", "x-stormjib-call-id"]);
  sent[0].say(CONTENT + CLOSING);
  sent[0].end();
  expect(got).toMatchObject({ body: `: keep-alive\n\n: keep-alive\n\n${OPENING}${CONTENT}${CLOSING}`, ending: "end" });
  expect(clock.pending).toBe(0);
});

test("after those headers, a failure is sent in the stream", () => {
  const { clock, sent, got } = call();
  clock.advance(16_000);
  sent[0].head(400);
  sent[0].say('{"type":"error","error":{"type":"invalid_request_error","message":"Bad."}}');
  sent[0].end();
  expect(got.body).toContain(
    'event: error\ndata: {"type":"error","error":{"type":"invalid_request_error","message":"Bad."}}\n\n',
  );
  expect(got.ending).toMatchObject({ code: "broken_stream", message: "Bad." });
});

test("pings reset idle but not firstContent", () => {
  const { clock, sent } = call({ timeouts: { idle: 1000, firstContent: 5000 } });
  sent[0].head();
  while (sent[0].abortedAt === undefined) {
    sent[0].say(event("ping"));
    clock.advance(900);
  }
  expect(sent[0].abortedAt).toBe(5000);
});

test("by default, once content comes, only five minutes of silence end a stream", () => {
  const { clock, sent, got } = call();
  sent[0].head();
  for (let i = 0; i < 30; i++) {
    sent[0].say(CONTENT);
    clock.advance(4 * MINUTE);
  }
  clock.advance();
  expect(got).toMatchObject({ endAt: 121 * MINUTE, ending: { message: expect.stringContaining("silent") } });
  expect(sent).toHaveLength(1);
});

test("an unstreamed answer has 30 minutes, or as long as the SDK allows", () => {
  const endOfFirstAttempt = (headers) => {
    const { clock, sent } = call({ streamed: false, headers, ...ROUTE });
    clock.advance();
    return sent[0].abortedAt;
  };
  expect(endOfFirstAttempt({})).toBe(30 * MINUTE);
  expect(endOfFirstAttempt({ "x-stainless-timeout": "0" })).toBe(30 * MINUTE);
  expect(endOfFirstAttempt({ "x-stainless-timeout": "3600" })).toBe(60 * MINUTE);
});

test("with no history, a stream with no headers gets a rival after 60 s, and keeps its own attempt", () => {
  const { clock, sent } = call(ROUTE);
  clock.advance(1.5 * MINUTE);
  expect(sent.map(({ origin, at, abortedAt }) => [origin.at(-1), at, abortedAt])).toEqual([
    ["1", 0, undefined],
    ["2", MINUTE, undefined],
  ]);
});

test("with no history, a silent call gets a rival while its deadline leaves time for one", () => {
  const { clock, sent } = call({ ...ROUTE, streamed: false, timeouts: { call: 20_000 } });
  clock.advance(12_000);
  expect(sent.map(({ origin }) => origin.at(-1))).toEqual(["1", "2"]);
  expect(sent[1].at).toBeGreaterThanOrEqual(10_000);
});

test("a stream that begins just after its rival was sent reaches its caller at once", () => {
  const { clock, sent, got } = call(ROUTE);
  clock.advance(61_000);
  sent[0].head();
  sent[0].say(OPENING + CONTENT);
  expect(got.body).toContain(CONTENT);
  expect(sent[1].abortedAt).toBe(61_000);
});

test.each([
  ["fallback is off", { headers: { "x-stormjib-fallback": "off" } }],
  ["the key may be a customer's", { headers: { "x-api-key": "theirs" } }],
  ["the request is for the flex tier", { body: { service_tier: "flex" } }],
  ["experiments are off", { experiments: false }],
  ["the request has side effects", { body: { mcp_servers: [{}] } }],
])("a silent call gets no rival where %s", (_, terms) => {
  const { clock, sent } = call({ ...ROUTE, ...terms });
  clock.advance(9 * MINUTE);
  expect(sent).toHaveLength(1);
});

test("a key that the SDK sends gets rivals once the options name it", () => {
  const providers = { ...ROUTE.providers, a: { ...ROUTE.providers.a, apiKey: "mine" } };
  const { clock, sent } = call({ ...ROUTE, providers, headers: { "x-api-key": "mine" } });
  clock.advance(2 * MINUTE);
  expect(sent).toHaveLength(2);
});

test("our early headers stop the SDK's clock, so we keep it, and try again", () => {
  const { clock, sent } = call({ headers: { "x-stainless-timeout": "100" }, experiments: false });
  clock.advance();
  expect(sent.map(({ at, abortedAt }) => Math.round(abortedAt - at))).toEqual([100_000, 100_000, 100_000]);
});

test("the SDK's timeout bounds our waiting", () => {
  const { sent, got } = call({ streamed: false, headers: { "x-stainless-timeout": "5" } });
  sent[0].head(429, { "retry-after": "5" });
  sent[0].end();
  expect(got).toMatchObject({ head: { status: 429 }, endAt: 0 });
});

test("a whole answer does not wait for a connection that stays open", () => {
  const { clock, sent, got } = call();
  sent[0].head();
  sent[0].say(OPENING + CONTENT + CLOSING);
  clock.advance();
  expect([got.ending, got.endAt, sent[0].abortedAt]).toEqual(["end", 1000, 1000]);
});

test("a buffered stream gets headers at its first content, names no target that may change, and is tried six times", () => {
  const { clock, sent, got } = call({ ...ROUTE, stream: { recover: "buffer" }, experiments: false });
  for (const provider of sent) {
    provider.head();
    provider.say(OPENING + CONTENT);
    expect(got.head.headers).not.toHaveProperty("x-stormjib-target");
    provider.end();
    clock.advance(10_000);
  }
  expect(sent).toHaveLength(6);
  expect(got).toMatchObject({
    headAt: 0,
    body: expect.not.stringContaining(CONTENT),
    ending: { code: "broken_stream" },
  });
});

test("an error status does not wait for a body that stalls", () => {
  const { clock, sent } = call(ROUTE);
  sent[0].head(529);
  sent[0].say('{"type":"err');
  clock.advance(1300);
  expect([sent[0].abortedAt, sent.length]).toEqual([1000, 2]);
});

test("a deadline in the middle of a stream is reported as that, whatever failed earlier", () => {
  const { clock, sent, got } = call({ timeouts: { call: 5000 } });
  sent[0].head(529);
  sent[0].end();
  clock.advance(250);
  sent[1].head();
  sent[1].say(OPENING + CONTENT);
  clock.advance();
  expect(got.ending.message).toContain("deadline");
});

test("a token that never comes does not hold up the next target", async () => {
  const providers = { ...ROUTE.providers, a: { ...ROUTE.providers.a, apiKey: () => new Promise(() => {}) } };
  const { clock, sent } = call({ ...ROUTE, providers });
  await clock.run(21_000);
  expect(sent.map(({ origin }) => origin.at(-1))).toEqual(["2"]);
});
