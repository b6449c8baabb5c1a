import fc from "fast-check";
import { expect, test } from "vitest";
import { readEntry } from "../../src/batch/input/entry.js";
import { readLines } from "../../src/batch/lines.js";
import { formatBadLine, isTornResult, readResult } from "../../src/batch/output/result.js";
import { fuzz } from "./fuzz.js";
import { anyBytes, edits, mutated, spliced, splices, written } from "./mutations.js";
import { SAMPLES } from "./samples.js";

const [messages, chat] = SAMPLES;
const REQUESTS = [
  { custom_id: "a", method: "POST", url: "/v1/chat/completions", body: { model: "m", messages: [], stream: true } },
  { custom_id: "b", url: "/v1/chat/completions", body: chat.request(true) },
  { custom_id: "c", params: messages.request(false) },
  { id: 4, prompt: "Hello", system: "Be brief.", model: "m", max_tokens: 5, temperature: 1 },
];
const RESULT = { custom_id: "e", response: { body: {} }, error: null, cost_usd: 0.1, fingerprint: "00ff" };
const real = fc.constantFrom(...REQUESTS, RESULT);
const line = fc.oneof(
  { weight: 1, arbitrary: anyBytes },
  { weight: 2, arbitrary: fc.tuple(real, splices).map(([value, changes]) => spliced(written(value), changes)) },
  {
    weight: 6,
    arbitrary: fc.tuple(real, edits).map(([value, changes]) => Buffer.from(written(mutated(value, changes)))),
  },
);

const entryOf = (bytes) => readEntry({ number: 1, bytes }, { addressOf: (model) => model });

test("each sample line is a request", () => {
  for (const request of REQUESTS) expect(entryOf(Buffer.from(written(request)))).toMatchObject({ model: "m" });
});

test("the sample result is a result, and half of it is a torn one", () => {
  expect(readResult(written(RESULT))).toBeDefined();
  expect(isTornResult(written(RESULT).slice(0, 40))).toBe(true);
});

test("any line is a request that can be sent, or has a problem that can be written down", () =>
  fuzz(
    500,
    { bytes: line },
    ({ bytes }, met) => {
      const entry = entryOf(bytes);
      if (entry) met("problem" in entry ? "bad" : "sendable");
      if (!entry) expect(bytes.toString().trim()).toBe("");
      else if ("problem" in entry) expect(JSON.parse(formatBadLine(entry)).error.message.length).toBeLessThan(600);
      else {
        const { source, parsed } = entry.body();
        const sent = JSON.parse(source);
        expect(JSON.stringify(parsed)).toBe(JSON.stringify(sent));
        expect([sent.model, sent.stream]).toEqual([entry.model, undefined]);
      }
    },
    { sendable: 0.15, bad: 0.15 },
  ));

test("no line of an earlier run is taken both for a result and for a torn one", () =>
  fuzz(
    500,
    { bytes: line },
    ({ bytes }, met) => {
      const [isResult, isTorn] = [readResult(bytes.toString()) !== undefined, isTornResult(bytes.toString())];
      expect(isResult && isTorn).toBe(false);
      if (isResult) met("result");
      if (isTorn) met("torn");
    },
    { result: 0.02, torn: 0.02 },
  ));

test("a file's lines are found however its reads fall, and those over the limit are left unread", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 50 }), { minLength: 1 });
  return fuzz(200, { bytes: anyBytes, sizes, most: fc.nat(60) }, async ({ bytes, sizes, most }) => {
    let reads = 0;
    const read = async (buffer, offset, length, position) => ({
      bytesRead: bytes.copy(buffer, offset, position, position + Math.min(length, sizes[reads++ % sizes.length])),
    });
    const found = [];
    for await (const line of readLines({ read }, bytes.length, most)) found.push(line.bytes?.toString("latin1"));
    const lines = bytes.toString("latin1").split("\n");
    if (lines.at(-1) === "") lines.pop();
    expect(found).toEqual(lines.map((text) => (text.length > most ? undefined : text)));
  });
});
