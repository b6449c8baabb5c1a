import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isFree } from "../../src/apis/billing/free-paths.js";
import { judgeError, servedPath } from "../../src/apis/index.js";
import { promptSize } from "../../src/apis/prompt-size.js";
import { readEntry } from "../../src/batch/input/entry.js";
import { isTornResult } from "../../src/batch/output/result.js";
import { takeControls } from "../../src/llm/controls.js";
import { RepeatTrimmer } from "../../src/llm/response/repeat-trimmer.js";
import { StreamGuard } from "../../src/llm/response/stream-guard.js";
import { runs } from "../support/scale.js";
import { placesIn } from "./mutations.js";
import { SAMPLES, streamOf } from "./samples.js";

/** At this length, linear work takes milliseconds and quadratic work takes minutes. */
const LENGTH = 400_000;
const HUNG_MS = 15_000;
const UNITS = [
  "a",
  "1",
  " ",
  "\n",
  "\r",
  "\0",
  "/",
  "/models/",
  ":",
  "1s",
  "1.",
  "...",
  "a ",
  "\\",
  '"',
  ";",
  ",",
  "data:",
  "model ",
];
const PREFIXES = ["", "data:", "data: ", "https://", "/v1/", "try again in ", "unknown ", "gpt-", "claude-", "gemini-"];
const long = fc.record({ prefix: fc.constantFrom(...PREFIXES), unit: fc.constantFrom(...UNITS) });
const wire = fc.constantFrom(...SAMPLES);

/** A timer could not interrupt a regular expression, and this can. */
function neverHangs(cases, inputs, read) {
  const property = fc.property(fc.record({ long, ...inputs }), ({ long: { prefix, unit }, ...rest }) => {
    const text = `${prefix}${unit.repeat(LENGTH / unit.length)}!`;
    runInNewContext("read()", { read: () => read(text, rest) }, { timeout: HUNG_MS });
  });
  fc.assert(property, { ...runs(cases), endOnFailure: true });
}

function orRefused(carry) {
  try {
    return carry();
  } catch (error) {
    if (error.name !== "Untranslatable") throw error;
  }
}

function withText(original, at, text) {
  const value = structuredClone(original);
  const places = placesIn(value).filter(([holder, key]) => typeof holder[key] === "string");
  const [holder, key] = places[at % places.length];
  holder[key] = text;
  return value;
}

test("long text in a header, a path, an error or a batch line", () =>
  neverHangs(20, {}, (text) => {
    const headers = {
      "retry-after": text,
      "retry-after-ms": text,
      "x-stormjib-timeout": text,
      "x-stormjib-priority": text,
    };
    for (const status of [400, 404, 429]) judgeError(status, {}, { error: { message: text, code: text } });
    judgeError(429, headers, "");
    takeControls(headers);
    for (const { api } of SAMPLES) api.intent(text, {});
    servedPath(text);
    isFree("POST", text);
    readEntry({ number: 1, bytes: Buffer.from(text) }, {});
    isTornResult(text);
  }));

test("long text in a stream, as it is or in an event", () =>
  neverHangs(20, { wire, at: fc.noBias(fc.nat(999)) }, (text, { wire: { api, streams }, at }) => {
    for (const stream of [streamOf(streams[1].slice(0, 4)) + text, streamOf(withText(streams[0], at, text))]) {
      const sink = { content() {}, closing() {}, write() {} };
      const guard = new StreamGuard({ api, request: {}, buffering: false }, { status: 200, headers: {} }, sink);
      if (!guard.data(Buffer.from(stream))) guard.end();
    }
  }));

test("long text anywhere in a request, its model included", () => {
  let carried = 0;
  neverHangs(20, { from: wire, to: wire, at: fc.noBias(fc.nat(999)) }, (text, { from, to, at }) => {
    const body = withText(from.request(false), at, text);
    const source = JSON.stringify(body);
    promptSize(body, source);
    from.api.usesStoredState(body, source);
    from.api.demand(body, source, text);
    if (orRefused(() => to.codec.writeRequest(from.read(body), { model: text, stream: false, compatible: false })))
      carried++;
    orRefused(() => from.codec.fitTo(body, { model: "claude-sonnet-4-6" }));
  });
  // A refusal is quick whatever the length.
  expect(carried).toBeGreaterThanOrEqual(runs(3).numRuns);
});

test("long text on both sides of a continuation's join", () =>
  neverHangs(10, { isRepeated: fc.boolean() }, (text, { isRepeated }) => {
    const trimmer = new RepeatTrimmer(text);
    orRefused(() => trimmer.push(isRepeated ? text : `${text.slice(0, -1)}?`) + trimmer.flush());
  }));
