import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Untranslatable } from "../../src/apis/neutral/codec.js";
import { Continuation } from "../../src/llm/response/continuation.js";
import { StreamGuard } from "../../src/llm/response/stream-guard.js";
import { StreamTranslator } from "../../src/llm/response/stream-translator.js";
import { dataIn } from "../support/codecs.js";
import { fuzz } from "./fuzz.js";
import { anyBytes, chunked, cuts, edits, mutated, spliced, splices } from "./mutations.js";
import { gistOf, PAIRS, REPLY_GIST, SAMPLES, streamOf } from "./samples.js";

function damaged({ streams }) {
  const events = fc.constantFrom(...streams);
  return fc.oneof(
    { weight: 1, arbitrary: anyBytes },
    { weight: 3, arbitrary: fc.tuple(events, splices).map(([real, changes]) => spliced(streamOf(real), changes)) },
    { weight: 6, arbitrary: fc.tuple(events, edits).map(([real, changes]) => bytesOf(mutated(real, changes))) },
  );
}
const bytesOf = (events) => Buffer.from(streamOf(events));

function scan(api, chunks, terms = {}) {
  const written = [];
  const sink = { content() {}, closing() {}, write: (chunk) => written.push(chunk) };
  const guard = new StreamGuard({ api, request: {}, buffering: false, ...terms }, { status: 200, headers: {} }, sink);
  let outcome;
  for (const chunk of chunks) outcome ??= guard.data(chunk);
  const { verdict, reason, facts } = outcome ?? guard.end();
  return { verdict, reason, usage: facts.usage, passed: Buffer.concat(written).toString() };
}

/** Line ends and comments around an event that is held back may fall on either side of a cut. */
const eventsOf = ({ passed, ...rest }) => ({ ...rest, data: passed.match(/data:.*/g) });

describe.each(SAMPLES)("a stream of $name", (from) => {
  const { api, codec, streams } = from;
  const [withTool, plain, failing] = streams.map(bytesOf);

  test("passes whole if it is sound, and fails if it is not, however it is cut", () =>
    fuzz(10, { cuts }, ({ cuts }) => {
      for (const bytes of [withTool, plain])
        expect(scan(api, chunked(bytes, cuts))).toMatchObject({ verdict: "ok", passed: bytes.toString() });
      expect(scan(api, chunked(failing, cuts)).verdict).not.toBe("ok");
    }));

  test("gets the same verdict, and passes on the same events, however its bytes are damaged and cut", () =>
    fuzz(
      100,
      { bytes: damaged(from), cuts, hidesUsage: fc.boolean() },
      ({ bytes, cuts, hidesUsage }, met) => {
        const whole = scan(api, [bytes], { hidesUsage });
        expect(eventsOf(scan(api, chunked(bytes, cuts), { hidesUsage }))).toEqual(eventsOf(whole));
        for (const tokens of Object.values(whole.usage ?? {})) expect(Number.isSafeInteger(tokens)).toBe(true);
        met(whole.verdict === "ok" ? "whole" : "failed");
        if (whole.usage) met("counted");
      },
      { whole: 0.2, failed: 0.2, counted: 0.2 },
    ));

  /** What the caller gets in all if the plain stream takes up these bytes. `undefined` if that is declined. */
  function takenUp(bytes) {
    const continuation = Continuation.of({ api, body: from.plain(true) });
    const before = scan(api, [bytes]).passed;
    continuation.sent(Buffer.from(before));
    if (!continuation.patchForRest(undefined)) return undefined;
    const { verdict, reason, passed } = scan(api, [plain], {
      translator: continuation.translator(codec.decoder(), (event) => [event]),
    });
    return { ending: reason ?? verdict, joined: before + passed };
  }

  test("is taken up if it broke in plain text", () => {
    const { ending, joined } = takenUp(bytesOf(streams[1].slice(0, streams[1].length / 2)));
    expect([ending, scan(api, [Buffer.from(joined)]).verdict]).toEqual(["ok", "ok"]);
  });

  test("is taken up or declined, whatever was passed on", () =>
    fuzz(
      100,
      { bytes: damaged(from), share: fc.noBias(fc.nat(100)) },
      ({ bytes, share }, met) => {
        const { ending = "declined" } = takenUp(bytes.subarray(0, (bytes.length * share) / 100)) ?? {};
        expect(ending).toMatch(/^(ok|untranslatable|declined)$/);
        met(ending);
      },
      { ok: 0.05, declined: 0.1 },
    ));
});

describe.each(PAIRS)("a stream from $pair", ({ from, to }) => {
  function translated(chunks) {
    // The translator turns any exception into a failed stream, which would hide a stack overflow.
    const thrown = [];
    const decoder = watched(from.codec.decoder(), thrown);
    const translator = new StreamTranslator(decoder, watched(to.codec.encoder({}), thrown), (event) => [event]);
    const result = scan(from.api, chunks, { translator });
    for (const error of thrown) if (!(error instanceof Untranslatable)) throw error;
    return result;
  }

  test("is translated with all that it says", () => {
    const { verdict, passed } = translated([bytesOf(from.streams[0])]);
    expect([verdict, gistOf(to.decode(dataIn(passed)))]).toEqual(["ok", REPLY_GIST]);
  });

  test("is translated into a whole one, or fails, if it is damaged", () =>
    fuzz(
      60,
      { bytes: damaged(from), cuts },
      ({ bytes, cuts }, met) => {
        const { verdict, passed } = translated(chunked(bytes, cuts));
        met(verdict === "ok" ? "whole" : "failed");
        if (verdict !== "ok") return;
        expect(scan(to.api, [Buffer.from(passed)]).verdict).toBe("ok");
        expect(to.decode(dataIn(passed)).at(-1).type).toBe("end");
      },
      { whole: 0.15, failed: 0.15 },
    ));
});

/** The object, with whatever its methods throw also noted in `thrown`. */
function watched(object, thrown) {
  const noting =
    (method) =>
    (...parameters) => {
      try {
        return object[method](...parameters);
      } catch (error) {
        thrown.push(error);
        throw error;
      }
    };
  return new Proxy(object, { get: (_, method) => noting(method) });
}

test("one chunk may hold any number of usage events that the caller did not ask for", () => {
  const { api, streams } = SAMPLES.find(({ name }) => name === "chat");
  const answer = streamOf(streams[1].filter(({ data }) => data.choices?.length > 0));
  const usage = 'data: {"usage":{"prompt_tokens":1}}\n\n'.repeat(20_000);
  expect(scan(api, [Buffer.from(answer + usage)], { hidesUsage: true })).toMatchObject({
    verdict: "ok",
    passed: answer,
  });
});
