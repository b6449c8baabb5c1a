import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CODECS, GEMINI, overTheWire } from "../../test/support/codecs.js";
import { Untranslatable } from "./neutral/codec.js";
import { collectAnswer } from "./neutral/writing.js";

const RUNS = { seed: 20270104, numRuns: 100 };
const record = (model) => fc.record(model, { noNullPrototype: true });
const upTo = (maxLength, item, minLength = 0) => fc.array(item, { minLength, maxLength });

const words = fc.string({ unit: "grapheme", maxLength: 12 }).map((text) => `w${text}`);
const text = words.map((text) => ({ type: "text", text }));
const name = fc.constantFrom("weather", "time", "look_up");
const withinSafeRange = (_, value) => (typeof value === "number" ? value % 2 ** 53 || 0 : value);
const input = fc
  .dictionary(fc.oneof(fc.string(), fc.constant("__proto__")), fc.jsonValue({ maxDepth: 1 }), { maxKeys: 3 })
  .map((object) => JSON.parse(JSON.stringify(object), withinSafeRange));
const base64 = fc.base64String({ minLength: 4, maxLength: 12 });
const media = fc.oneof(
  base64.map((base64) => ({ type: "image", source: { mediaType: "image/png", base64 } })),
  base64.map((base64) => ({ type: "pdf", source: { mediaType: "application/pdf", base64 } })),
  fc.constant({ type: "image", source: { url: "https://example.com/cat.png" } }),
);
const content = upTo(3, fc.oneof(text, media), 1);

const exchange = record({ said: text, calls: upTo(3, record({ name, input, result: text })), reply: content });
const turns = fc.tuple(content, upTo(3, exchange)).map(([question, exchanges]) => [
  { role: "user", results: [], content: question },
  ...exchanges.flatMap(({ said, calls, reply }, turn) => {
    const named = calls.map((call, index) => ({ ...call, id: `id_${turn}_${index}` }));
    const results = named.map(({ id, name, result }) => ({
      type: "toolResult",
      id,
      name,
      content: [result],
      isError: false,
    }));
    return [
      {
        role: "assistant",
        content: [said, ...named.map(({ id, name, input }) => ({ type: "toolCall", id, name, input }))],
      },
      { role: "user", results, content: reply },
    ];
  }),
]);

const schema = { type: "object", properties: { a: { type: "string" } }, required: ["a"], additionalProperties: false };
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const prompt = record({
  system: upTo(1, words),
  turns,
  tools: fc
    .uniqueArray(name, { minLength: 1 })
    .map((names) => names.map((name) => ({ name, description: name, schema, strict: false }))),
  toolChoice: fc.constantFrom("auto", "none", "required"),
  parallelCalls: fc.constant(true),
  output: maybe(fc.constant({ schema, strict: true })),
  stop: fc.constant([]),
  maxTokens: fc.integer({ min: 16, max: 16_000 }),
  temperature: maybe(fc.constantFrom(0, 0.5, 1)),
  dropped: fc.constant([]),
});

/** Leaves out what an API may make up: names for files and formats and, in Gemini, ids, since it pairs by order. */
function essence(prompt, through) {
  const isMadeUp = (key, value) =>
    (key === "name" && ["document.pdf", "response"].includes(value)) || (key === "id" && through === GEMINI);
  return JSON.parse(JSON.stringify(prompt, (key, value) => (isMadeUp(key, value) ? undefined : value)));
}

const part = fc.oneof(
  upTo(3, words, 1).map((pieces) => () => pieces.map((text) => ({ type: "text", text }))),
  fc.tuple(name, input, fc.nat()).map(([name, input, cut]) => (index) => {
    const points = [...JSON.stringify(input)];
    const pieces = [points.slice(0, cut % points.length), points.slice(cut % points.length)].filter(
      (piece) => piece.length,
    );
    return [
      { type: "toolCall", id: `toolu_${index}x`, name },
      ...pieces.map((piece) => ({ type: "toolInput", json: piece.join("") })),
    ];
  }),
);
const usage = upTo(4, fc.nat(1000), 4).map(([fresh, cacheReadTokens, visible, reasoningTokens]) => ({
  inputTokens: fresh + cacheReadTokens,
  outputTokens: visible + reasoningTokens,
  cacheReadTokens,
  cacheWriteTokens: 0,
  reasoningTokens,
}));
const answer = fc.tuple(upTo(4, part), fc.constantFrom("end", "refusal"), usage).map(([parts, reason, usage]) => {
  const events = parts.flatMap((part, index) => part(index));
  const stop = reason === "end" && events.some(({ type }) => type === "toolCall") ? "tool_use" : reason;
  return [{ type: "start", id: "abc", model: "some-model" }, ...events, { type: "end", stop, usage }];
});

/** Chat keeps an answer's text and its calls apart, so their order among each other is not compared. */
function meaning(events) {
  const { content, ...rest } = collectAnswer(events);
  const calls = content.filter(({ type }) => type === "toolCall");
  const inputs = calls.map(({ id, name, json }) => [id, name, JSON.parse(json || "{}")]);
  return { ...rest, text: content.map((part) => part.text ?? "").join(""), inputs };
}

const WITH_USAGE = { stream_options: { include_usage: true } };

describe.each(CODECS)("$name", (wire) => {
  test("a request survives being written and read", () => {
    const property = fc.property(prompt, (prompt) => {
      const { body, dropped } = wire.write(prompt);
      expect(dropped).toEqual([]);
      // Claude is given cache marks that the prompt did not ask for.
      const { marks, dropped: hints, ...read } = wire.read(body);
      expect(hints).toEqual(marks ? ["cache_control"] : []);
      expect(essence({ ...read, dropped: [] }, wire)).toEqual(essence(prompt, wire));
    });
    fc.assert(property, RUNS);
  });

  test("an answer survives being written and read", () => {
    const property = fc.property(answer, (events) => {
      expect(meaning(wire.codec.readAnswer(overTheWire(wire.codec.writeAnswer(events, {}))))).toEqual(meaning(events));
    });
    fc.assert(property, RUNS);
  });

  test("a stream survives being encoded and decoded, and proves itself complete", () => {
    const property = fc.property(answer, (events) => {
      const stream = wire.encode(events, WITH_USAGE);
      expect(meaning(wire.decode(stream))).toEqual(meaning(events));
      const reader = wire.api.readStream({});
      for (const data of stream) reader.read(data, undefined);
      expect(reader.complete).toBe(true);
    });
    fc.assert(property, RUNS);
  });

  test("a stream resumed after any text is the stream that never broke", () => {
    const withoutAccidents = (stream) => JSON.stringify(stream).replace(/_stormjib\w+|"created(_at)?":\d+/g, "");
    const property = fc.property(upTo(4, text, 1), answer, (opening, [start, ...rest]) => {
      const sent = wire.encode([start, ...opening], WITH_USAGE);
      const resumed = wire.codec.resume(WITH_USAGE, sent);
      expect(resumed.text).toBe(opening.map(({ text }) => text).join(""));
      const spliced = [...sent, ...wire.encode(rest, WITH_USAGE, resumed.encoder)];
      expect(withoutAccidents(spliced)).toBe(withoutAccidents(wire.encode([start, ...opening, ...rest], WITH_USAGE)));
    });
    fc.assert(property, RUNS);
  });

  test("a request with any one value spoilt is read or refused, and never crashes", () => {
    const property = fc.property(prompt, fc.nat(80), fc.jsonValue({ maxDepth: 2 }), (prompt, position, junk) => {
      let seen = 0;
      const spoil = (key, value) => (key !== "" && seen++ === position ? junk : value);
      const body = JSON.parse(JSON.stringify(wire.write(prompt).body, spoil));
      try {
        expect(wire.read(body).turns.at(-1).role).toBe("user");
        for (const target of CODECS) target.write(wire.read(body));
      } catch (error) {
        expect(error).toBeInstanceOf(Untranslatable);
      }
    });
    fc.assert(property, RUNS);
  });
});
