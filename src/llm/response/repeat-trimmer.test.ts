import fc from "fast-check";
import { expect, test } from "vitest";
import { RepeatTrimmer } from "./repeat-trimmer.js";

function spliced(sent, continuation, pieceLength = 1000) {
  const trimmer = new RepeatTrimmer(sent);
  let text = sent;
  for (let at = 0; at < continuation.length; at += pieceLength)
    text += trimmer.push(continuation.slice(at, at + pieceLength));
  return text + trimmer.flush();
}

test.each([
  ["nothing", "The wind rose", " and fell.", "The wind rose and fell."],
  ["the last word", "The wind rose", "rose and fell.", "The wind rose and fell."],
  ["the last words, after dots", "The wind rose", "... wind rose and fell.", "The wind rose and fell."],
  ["everything", "The wind rose", "The wind rose and fell.", "The wind rose and fell."],
  ["everything, with nothing to add", "The wind rose.", "The wind rose.", "The wind rose."],
  ["a word that was cut in two", "The wind ro", "rose and fell.", "The wind rose and fell."],
  ["nothing, though a letter matches", "Say hel", "lo there.", "Say hello there."],
  ["only the space", "The wind ", " rose.", "The wind rose."],
  ["words that occur earlier too", "the sea and the", " sea wall", "the sea and the sea wall"],
  ["text without spaces", "今日は風が強", "風が強いです", "今日は風が強いです"],
  ["nothing, though a word begins alike", "She works in", " industry now.", "She works in industry now."],
  ["nothing, at an indent", "if x:\n", "    return 1", "if x:\n    return 1"],
  ["words in quotes", "Mix the flour and", '"the flour and eggs', "Mix the flour and eggs"],
  [
    "words after a preamble",
    "Now mix the flour with the sugar and",
    "Sure! The flour with the sugar and eggs.",
    "Now mix the flour with the sugar and eggs.",
  ],
  ["nothing, in code", "f(g(x)", ");", "f(g(x));"],
])("repeating %s", (_, sent, continuation, whole) => {
  for (const pieceLength of [1, 3, 1000]) expect(spliced(sent, continuation, pieceLength)).toBe(whole);
});

test("an answer that is begun again in other words is refused, not doubled", () => {
  const sent = "A storm jib is a small, strong sail that";
  expect(() => spliced(sent, "A storm jib is a small, tough sail for gales.", 5)).toThrow("other words");
  expect(() => spliced("Paris, the capital, lies on", "The capital city of France is Paris.", 5)).toThrow(
    "other words",
  );
  expect(() => spliced(sent, "")).toThrow("added nothing");
});

test("whichever words are repeated, the text comes out once", () => {
  const words = fc.uniqueArray(fc.stringMatching(/^[a-z]{2,8}$/), { minLength: 3, maxLength: 40 });
  fc.assert(
    fc.property(words, fc.nat(), fc.nat(), fc.integer({ min: 1, max: 20 }), (all, cut, back, pieceLength) => {
      const sent = 1 + (cut % (all.length - 1));
      const continuation = all.slice(back % sent).join(" ");
      expect(spliced(all.slice(0, sent).join(" "), continuation, pieceLength)).toBe(all.join(" "));
    }),
  );
});
