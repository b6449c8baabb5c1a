import { once } from "node:events";
import { connect, createServer } from "node:net";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { gateway, predefinedAt } from "../support/doors.js";
import { provider, stormjib } from "../support/harness.js";
import { fuzz } from "./fuzz.js";
import { requestHeaders } from "./headers.js";
import { chunked, cuts, edits, mutated, spliced, splices, written } from "./mutations.js";
import { HEADERS, SAMPLES } from "./samples.js";

const KEY = "gateway-key-for-fuzzing";
const wire = fc.constantFrom(...SAMPLES);
const PATH_PIECES = [
  "/v1",
  "/v1beta",
  "/models/",
  "/messages",
  "m",
  ":generateContent",
  "%",
  "%2F",
  "%C3",
  "..",
  "/",
  "?",
  "key=",
  "__proto__",
];
const oddPath = fc.string({ unit: fc.constantFrom(...PATH_PIECES), minLength: 1 });

const message = (firstLine, headers, body) =>
  Buffer.concat([
    Buffer.from([firstLine, ...Object.entries(headers).map((pair) => pair.join(": ")), "", ""].join("\r\n"), "latin1"),
    Buffer.from(body),
  ]);

/** Sends the pieces, and gives the start of the response. With `hangsUp`, it does not wait to be answered. */
async function exchange(url, pieces, hangsUp) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").setNoDelay();
  let response = "";
  socket.on("data", (bytes) => (response += bytes)).on("error", () => {});
  for (const piece of pieces) socket.write(piece);
  if (hangsUp) socket.end();
  await new Promise((closed) => socket.on("close", closed));
  return response;
}

async function fuzzedGateway() {
  const upstream = await provider();
  const routes = { m: ["anthropic/m", "openai/m", "gemini/m"] };
  const providers = predefinedAt(upstream.url, { apiKey: "provider-key" });
  const serving = await gateway(upstream.url, { providers, routes, gateway: { keys: [{ key: KEY }] } });
  const failures = [];
  vi.spyOn(serving.log, "error").mockImplementation(({ err }) => failures.push(err));
  const request = (path, body, headers = {}) => {
    upstream.requests.length = serving.records.length = 0;
    const own = { host: "localhost", connection: "close", "x-api-key": KEY, "content-length": Buffer.byteLength(body) };
    return message(`POST ${path} HTTP/1.1`, { ...HEADERS, ...own, ...headers }, body);
  };
  return { ...serving, request, failures };
}

test("each sample request is answered, whole and streamed", async () => {
  const { url, request } = await fuzzedGateway();
  for (const wire of SAMPLES)
    for (const stream of [false, true]) {
      const bytes = request(wire.path(stream), written(wire.request(stream)));
      expect(await exchange(url, [bytes], false), wire.name).toMatch(/^HTTP\/1.1 200/);
    }
});

test("any path, headers and body get an answer that is not the gateway's own failure", async () => {
  const { url, request, failures } = await fuzzedGateway();
  const rarely = (odd, usual) => fc.oneof({ weight: 3, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: odd });
  const inputs = { wire, edits, cuts, stream: fc.boolean(), path: rarely(oddPath), headers: rarely(requestHeaders) };
  await fuzz(
    60,
    inputs,
    async ({ wire, edits, cuts, stream, path = wire.path(stream), headers }, met) => {
      const bytes = request(path, written(mutated(wire.request(stream), edits)), headers);
      const response = await exchange(url, chunked(bytes, cuts), false);
      expect(response).toMatch(/^HTTP\/1.1 (200|4\d\d|504)/);
      expect(failures).toEqual([]);
      met(response.startsWith("HTTP/1.1 200") ? "answered" : "refused");
    },
    { answered: 0.08, refused: 0.15 },
  );
});

test("damaged HTTP leaves the gateway serving, with no slot taken", async () => {
  const { url, request, failures, instance } = await fuzzedGateway();
  const sound = (wire) => request(wire.path(true), written(wire.plain(true)));
  await fuzz(60, { wire, splices, cuts }, async ({ wire, splices, cuts }) => {
    await exchange(url, chunked(spliced(sound(wire), splices), cuts), true);
    expect(failures).toEqual([]);
  });
  expect(await exchange(url, [sound(SAMPLES[0])], false)).toContain("message_stop");
  await expect.poll(() => instance.engine.gates.snapshot().filter(({ running }) => running !== 0)).toEqual([]);
});

test("damaged HTTP from a provider gives a response and a record through both doors", async () => {
  let reply;
  const upstream = createServer((socket) => socket.on("error", () => {}).once("data", () => socket.end(reply)));
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void upstream.close());
  const at = `http://127.0.0.1:${upstream.address().port}`;
  const options = { retry: { maxAttempts: 1 }, breaker: { failures: 1e9 } };
  const { jib, records } = stormjib({ ...options, providers: predefinedAt(at) });
  const doors = [
    { url: at, send: jib.fetch, records },
    { ...(await gateway(at, options)), send: fetch },
  ];
  const [{ path, plain, answer }] = SAMPLES;

  const status = fc.constantFrom(
    "200 OK",
    "200 \x7f\xff",
    "101 Up",
    "103 Soon",
    "204 None",
    "304 Same",
    "500",
    "999 Odd",
  );
  const name = fc.constantFrom(
    "content-encoding",
    "transfer-encoding",
    "content-length",
    "trailer",
    "set-cookie",
    "__proto__",
    "x",
  );
  const value = fc.constantFrom("gzip", "br", "zstd", "chunked", "0", "5", "-1", "", "\xff", "\x7f", "\x01", "a\r\n b");
  const headers = fc.array(fc.tuple(name, value), { maxLength: 2 }).map(Object.fromEntries);
  async function outcomeOf({ url, send, records }, status, headers, splices) {
    reply = spliced(message(`HTTP/1.1 ${status}`, { connection: "close", ...headers }, written(answer)), splices);
    const init = { method: "POST", headers: { ...HEADERS, "x-api-key": "key" }, body: written(plain(false)) };
    const response = await send(url + path(false), { ...init, signal: AbortSignal.timeout(10_000) });
    await response.arrayBuffer().catch((error) => expect(error.name).not.toBe("TimeoutError"));
    await vi.waitFor(() => expect(records).toHaveLength(1), { interval: 1, timeout: 10_000 });
    return records.pop().outcome;
  }

  for (const door of doors) expect(await outcomeOf(door, "200 OK", {}, [])).toBe("ok");
  await fuzz(
    60,
    { status, headers, splices, which: fc.nat(1) },
    async ({ status, headers, splices, which }, met) => {
      met(await outcomeOf(doors[which], status, headers, splices.slice(2)));
    },
    { failed: 0.4 },
  );
});
