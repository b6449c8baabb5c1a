import fc from "fast-check";
import { expect, test } from "vitest";
import { Continuation } from "../../src/llm/response/continuation.js";
import { StreamGuard } from "../../src/llm/response/stream-guard.js";
import { StreamTranslator } from "../../src/llm/response/stream-translator.js";
import { fuzz } from "./fuzz.js";
import { anyBytes, chunked, cuts, edits, mutated, spliced, splices } from "./mutations.js";
import { SAMPLES, streamOf } from "./samples.js";

const wire = fc.constantFrom(...SAMPLES);
const damaged = wire.chain((from) => {
  const events = fc.constantFrom(...from.streams);
  const bytes = fc.oneof(
    { weight: 1, arbitrary: anyBytes },
    { weight: 3, arbitrary: fc.tuple(events, splices).map(([real, changes]) => spliced(streamOf(real), changes)) },
    {
      weight: 6,
      arbitrary: fc.tuple(events, edits).map(([real, changes]) => Buffer.from(streamOf(mutated(real, changes)))),
    },
  );
  return fc.record({ from: fc.constant(from), bytes });
});

function scan(api, chunks, terms = {}) {
  const written = [];
  const outlet = { content() {}, closing() {}, write: (chunk) => written.push(chunk) };
  const guard = new StreamGuard({ api, request: {}, buffering: false, ...terms }, { status: 200, headers: {} }, outlet);
  let outcome;
  for (const chunk of chunks) outcome ??= guard.data(chunk);
  const { verdict, reason, facts } = outcome ?? guard.end();
  return { verdict, reason, usage: facts.usage, passed: Buffer.concat(written).toString() };
}

/** Line ends and comments around an event that is held back may fall on either side of a cut. */
const eventsOf = ({ passed, ...rest }) => ({ ...rest, data: passed.match(/data:.*/g) });

test("any bytes get the same verdict, and pass on the same events, however they are cut", () =>
  fuzz(300, { stream: damaged, cuts, hidesUsage: fc.boolean() }, ({ stream: { from, bytes }, cuts, hidesUsage }) => {
    const whole = scan(from.api, [bytes], { hidesUsage });
    expect(eventsOf(scan(from.api, chunked(bytes, cuts), { hidesUsage }))).toEqual(eventsOf(whole));
    for (const tokens of Object.values(whole.usage ?? {})) expect(Number.isSafeInteger(tokens)).toBe(true);
  }));

test("a damaged stream is translated into a whole one, or fails", () =>
  fuzz(300, { stream: damaged, to: wire, cuts }, ({ stream: { from, bytes }, to, cuts }) => {
    const translator = new StreamTranslator(from.codec.decoder(), to.codec.encoder({}), (event) => [event]);
    const { verdict, passed } = scan(from.api, chunked(bytes, cuts), { translator });
    if (verdict === "ok") expect(scan(to.api, [Buffer.from(passed)]).verdict).toBe("ok");
  }));

test("whatever was passed on can be taken up, or is declined", () =>
  fuzz(200, { stream: damaged, share: fc.nat(100) }, ({ stream: { from, bytes }, share }) => {
    const continuation = new Continuation(from.codec, from.plain(true));
    continuation.sent(Buffer.from(scan(from.api, [bytes.subarray(0, (bytes.length * share) / 100)]).passed));
    if (!continuation.takeUp(undefined)) return;
    const translator = continuation.translator(from.codec.decoder());
    const { verdict, reason } = scan(from.api, [Buffer.from(streamOf(from.streams[1]))], { translator });
    expect(reason ?? verdict).toMatch(/^(ok|untranslatable)$/);
  }));

test("one chunk may hold any number of usage events that the caller did not ask for", () => {
  const { api, streams } = SAMPLES.find(({ name }) => name === "chat");
  const answer = streamOf(streams[1].filter(({ data }) => data.choices?.length > 0));
  const usage = 'data: {"usage":{"prompt_tokens":1}}\n\n'.repeat(20_000);
  expect(scan(api, [Buffer.from(answer + usage)], { hidesUsage: true })).toMatchObject({
    verdict: "ok",
    passed: answer,
  });
});
