import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Untranslatable } from "../../src/apis/neutral/codec.js";
import { overTheWire } from "../support/codecs.js";
import { fuzz } from "./fuzz.js";
import { deepened, edits, mutated, written } from "./mutations.js";
import { gistOf, PAIRS, REPLY_GIST, SAMPLES } from "./samples.js";

const MODELS = ["claude-sonnet-4-6", "claude-opus-4-7", "gpt-4o", "gpt-5", "gemini-3.5-flash", "__proto__"];
const model = fc.constantFrom(...MODELS);
const parsed = (value) => JSON.parse(written(value));
const destination = (model) => ({ model, stream: false, compatible: false });

/** `undefined` if the codec refuses, in words fit for a record. Any other error fails, a stack overflow included. */
function unlessRefused(carry) {
  try {
    return carry();
  } catch (error) {
    if (!(error instanceof Untranslatable)) throw error;
    expect(error.message.length).toBeLessThan(300);
  }
}

/** Chat and Gemini get a tool result's media after the results, under a label. */
const isLabel = ({ text }) => text?.startsWith("Attachment to tool result");
/** What the turns of a conversation say, whichever API words them. */
const said = ({ turns }) =>
  turns.map(({ role, content }) => ({ role, ...gistOf(content.filter((part) => !isLabel(part))) }));

describe.each(PAIRS)("from $pair", ({ from, to }) => {
  const carryRequest = (body, model) => to.write(from.read(body), { model }).body;
  const carryAnswer = (body) => overTheWire(to.codec.writeAnswer(from.codec.readAnswer(body), {}));

  test("the sample request is carried to every model", () => {
    for (const model of MODELS) {
      const { turns, tools } = to.read(carryRequest(from.request(false), model));
      expect(turns).toMatchObject([
        { content: [{ text: "Weather?" }, { source: { base64: "AAAA" } }] },
        { content: [{ text: "Looking." }, { name: "weather", input: { city: "Oslo" } }] },
        { results: [{ content: [{ text: "Rain" }] }], content: [{ text: "And tomorrow?" }] },
      ]);
      expect(tools).toMatchObject([{ name: "weather" }]);
    }
  });

  test("the sample answer is carried", () => {
    expect(gistOf(to.codec.readAnswer(carryAnswer(from.answer)))).toEqual(REPLY_GIST);
  });

  test("a mutated request is carried with its conversation, or refused", () =>
    fuzz(
      100,
      { model, edits },
      ({ model, edits }, met) => {
        const body = parsed(mutated(from.request(false), edits));
        const carried = unlessRefused(() => carryRequest(body, model));
        met(carried ? "carried" : "refused");
        if (!carried) return;
        const turns = said(from.read(body));
        expect(said(to.read(carried))).toEqual(turns);
      },
      { carried: 0.08, refused: 0.3 },
    ));

  test("a mutated answer is carried with what it says, or refused", () =>
    fuzz(
      60,
      { edits },
      ({ edits }, met) => {
        const body = parsed(mutated(from.answer, edits));
        const carried = unlessRefused(() => carryAnswer(body));
        if (!carried) return;
        met("carried");
        const events = to.codec.readAnswer(carried);
        expect(events.at(-1).type).toBe("end");
        const given = from.codec.readAnswer(body);
        // A call that was cut short may be left out.
        const isCutShort = ["length", "refusal"].includes(given.at(-1).stop);
        expect(gistOf(events)).toMatchObject(isCutShort ? { text: gistOf(given).text } : gistOf(given));
      },
      { carried: 0.4 },
    ));
});

describe.each(SAMPLES)("within $name", ({ codec, request, answer, read }) => {
  test("the sample request is fitted to every model, and takes more turns", () => {
    const body = request(false);
    for (const model of MODELS) expect(() => codec.fitTo(body, destination(model))).not.toThrow();
    expect(said(read({ ...body, ...codec.appendTurns(body, "So far", "Go on") })).slice(-2)).toEqual([
      { role: "assistant", text: "So far", calls: [] },
      { role: "user", text: "Go on", calls: [] },
    ]);
  });

  test("a mutated request is patched, or refused", () =>
    fuzz(
      100,
      { model, edits },
      ({ model, edits }, met) => {
        const body = parsed(mutated(request(false), edits));
        if (unlessRefused(() => codec.fitTo(body, destination(model)))) met("fitted");
        if (unlessRefused(() => codec.appendTurns(body, "So far", "Go on"))) met("appended");
        unlessRefused(() => codec.withoutSignatures(body));
      },
      { fitted: 0.7, appended: 0.7 },
    ));

  test("no place in a request or an answer can be nested so deeply that it overflows the stack", () => {
    for (const body of deepened(request(false)).map(parsed)) {
      const prompt = unlessRefused(() => read(body));
      if (prompt) for (const to of SAMPLES) unlessRefused(() => to.write(prompt));
      for (const model of MODELS) unlessRefused(() => codec.fitTo(body, destination(model)));
    }
    for (const body of deepened(answer).map(parsed))
      for (const to of SAMPLES) unlessRefused(() => JSON.stringify(to.codec.writeAnswer(codec.readAnswer(body), {})));
  });
});
