import { once } from "node:events";
import { pipeline, Readable } from "node:stream";
import { brotliCompressSync, constants, createGzip } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import * as limits from "../../src/llm/response/reply-limits.js";
import { DOORS, gateway, predefinedAt } from "../support/doors.js";
import { provider, server, stormjib } from "../support/harness.js";

// `npm run soak` meets the real limits.
vi.mock("../../src/llm/response/reply-limits.js", async (real) => {
  const { IS_LONG } = await import("../support/scale.js");
  return Object.fromEntries(Object.entries(await real()).map(([name, most]) => [name, IS_LONG ? most : most / 1024]));
});
const { MOST_CONTINUED_BYTES, MOST_ERROR_BYTES, MOST_HELD_BYTES, MOST_PASSED_BYTES } = limits;
const inWords = (bytes) => (bytes >= 2 ** 20 ? `${bytes / 2 ** 20} MB` : `${bytes / 2 ** 10} KB`);

const chunk = (delta) => `data: ${JSON.stringify({ model: "m", choices: [{ index: 0, delta }] })}\n\n`;
const FILLER = "x".repeat(16_000);
const OPENING = chunk({ role: "assistant", content: "" });
const WORDS = chunk({ content: `${FILLER} ` });
const PING = `: ${FILLER}\n\n`;

/** A Chat server whose body begins with `first`, and then is `again` for as long as anyone listens. */
async function endless({ status = 200, first = "", again, gzip = false }) {
  const closings = [];
  function* body() {
    yield first;
    for (const bytes = Buffer.from(again); ; ) yield bytes;
  }
  const { url } = await server((_, response) => {
    closings.push(once(response, "close"));
    response.writeHead(status, gzip ? { "content-encoding": "gzip" } : {});
    pipeline(Readable.from(body()), ...(gzip ? [createGzip({ level: 1, chunkSize: 64 })] : []), response, () => {});
  });
  return { url, closings };
}

const routeTo = (url, ...backups) => ({
  providers: { ...predefinedAt(url), huge: { api: "openai-chat", baseUrl: `${url}/v1` } },
  routes: { m: ["huge/m", ...backups] },
});

/** Reads to the end, keeping only the last of the body. */
async function ask(door, upstream, { options = {}, stream = false, path = "/v1/chat/completions" } = {}) {
  const all = { ...routeTo(upstream), ...options };
  const { jib, url = upstream, records } = door === DOORS[0] ? stormjib(all) : await gateway(upstream, all);
  const prompt = path === "/v1/responses" ? { input: "Hi" } : { messages: [{ role: "user", content: "Hi" }] };
  const body = JSON.stringify({ model: "m", stream, ...prompt });
  const response = await (jib?.fetch ?? fetch)(url + path, { method: "POST", body });
  let ending = "";
  let broke = false;
  try {
    for await (const bytes of response.body) ending = (ending + Buffer.from(bytes.subarray(-500))).slice(-500);
  } catch {
    broke = true;
  }
  return { status: response.status, ending, broke, attempts: records[0].attempts.length, record: records[0] };
}

const limitOf = (bytes) => expect.stringContaining(`passed the limit of ${inWords(bytes)}.`);
const recover = (mode) => ({ stream: true, options: { stream: { recover: mode } } });
const STREAM = { stream: true };
const TRANSLATED = { stream: true, path: "/v1/responses" };
const CAPTURED = { stream: true, options: { telemetry: { captureContent: true } } };

describe.each(DOORS)("through $name", (door) => {
  test.each([
    ["an answer", { first: '{"id":"', again: FILLER }, {}],
    ["a compressed answer", { again: FILLER, gzip: true }, {}],
    ["a line", { first: "data: ", again: FILLER }, STREAM],
    ["an event", { again: `data: ${FILLER}\n` }, STREAM],
    ["pings before content", { again: PING }, STREAM],
    ["pings before translated content", { again: PING }, TRANSLATED],
    ["an opening", { again: chunk({ role: FILLER }) }, STREAM],
  ])("%s without end is an error that names the limit, fetched once", async (_, reply, request) => {
    const { url, closings } = await endless(reply);
    const result = await ask(door, url, request);
    // A stream that takes long to reach the limit has been given its headers meanwhile.
    expect(result.status === 502 || result.broke).toBe(true);
    expect(result).toMatchObject({ ending: limitOf(MOST_HELD_BYTES), attempts: 1, record: { reason: "too_large" } });
    await Promise.all(closings);
  });

  test.each([
    ["text", { again: WORDS }, STREAM, MOST_PASSED_BYTES],
    ["compressed text", { again: WORDS, gzip: true }, STREAM, MOST_PASSED_BYTES],
    ["captured text", { again: WORDS }, CAPTURED, MOST_PASSED_BYTES],
    ["text that may be continued", { again: WORDS }, recover("continue"), MOST_PASSED_BYTES],
    ["buffered text", { again: WORDS }, recover("buffer"), MOST_HELD_BYTES],
    ["translated text", { again: WORDS }, TRANSLATED, MOST_HELD_BYTES],
    ["pings after content", { first: WORDS, again: PING }, STREAM, MOST_PASSED_BYTES],
    ["a line after content", { first: `${WORDS}data: `, again: FILLER }, STREAM, MOST_HELD_BYTES],
  ])("%s without end breaks the stream, with an event that names the limit", async (_, reply, request, limit) => {
    const { url, closings } = await endless({ ...reply, first: OPENING + (reply.first ?? "") });
    expect(await ask(door, url, request)).toMatchObject({
      ending: limitOf(limit),
      broke: true,
      attempts: 1,
      record: { outcome: "failed", reason: "too_large", estimated: true },
    });
    await Promise.all(closings);
  });

  test("headers over the runtime's limit are an error that names it, fetched once", async () => {
    const { url } = await server((_, response) => response.writeHead(200, { "x-huge": "x".repeat(100_000) }).end());
    const ending = expect.stringContaining("headers passed the limit of 16 KB.");
    expect(await ask(door, url)).toMatchObject({ status: 502, ending, attempts: 1 });
  });

  test("a small body that unpacks to twice the limit is stopped at the limit", async () => {
    const params = { [constants.BROTLI_PARAM_QUALITY]: 2 };
    const bomb = brotliCompressSync(Buffer.alloc(2 * MOST_HELD_BYTES, " "), { params });
    const { url } = await server((_, response) => response.writeHead(200, { "content-encoding": "br" }).end(bomb));
    expect(await ask(door, url)).toMatchObject({ status: 502, ending: limitOf(MOST_HELD_BYTES), attempts: 1 });
  });
});

test.each([400, 429, 503])("a %i with too large a body keeps its status, and is fetched once", async (status) => {
  // From memory, since an error's body is also cut off after a second.
  const fetch = async () => new Response(Buffer.alloc(MOST_ERROR_BYTES + 1, "x"), { status });
  const result = await ask(DOORS[0], (await provider()).url, { options: { fetch } });
  expect(result).toMatchObject({ status, ending: limitOf(MOST_ERROR_BYTES), attempts: 1, record: { costUsd: 0 } });
});

test("an error's body without end is cut off, and keeps its status", async () => {
  const { url, closings } = await endless({ status: 400, again: FILLER });
  expect(await ask(DOORS[0], url)).toMatchObject({ status: 400, broke: false, attempts: 1 });
  await Promise.all(closings);
});

describe("with a backup", () => {
  async function askWithBackup(upstream, { stream, options }) {
    const backup = await provider();
    const { providers, routes } = routeTo(upstream, "backup/m");
    providers.backup = { api: "openai-chat", baseUrl: `${backup.url}/v1` };
    return ask(DOORS[0], upstream, { stream, options: { providers, routes, ...options } });
  }

  test("an answer without end moves the call to it", async () => {
    const { url } = await endless({ again: FILLER });
    expect(await askWithBackup(url, {})).toMatchObject({ status: 200, attempts: 2, record: { target: "backup/m" } });
  });

  test("a stream that is too long to remember is not continued", async () => {
    const words = WORDS.repeat(Math.ceil(MOST_CONTINUED_BYTES / WORDS.length) + 1);
    const { url } = await server((_, response) => response.end(OPENING + words));
    expect(await askWithBackup(url, recover("continue"))).toMatchObject({ broke: true, attempts: 1 });
  });
});
