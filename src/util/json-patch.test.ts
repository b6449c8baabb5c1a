import fc from "fast-check";
import { expect, test } from "vitest";
import { merge, patchJson } from "./json-patch.js";

test("objects merge, null removes and anything else replaces", () => {
  const patched = merge({ a: { b: 1, c: 2 }, d: [1], e: 3 }, { a: { b: null, f: 4 }, d: [2], e: null });
  expect(patched).toEqual({ a: { c: 2, f: 4 }, d: [2] });
});

test("patching the text gives what patching the value gives", () => {
  const key = fc.oneof(fc.constantFrom("model", "a", '"}:,\\', "constructor", "__proto__"), fc.string());
  const object = fc.dictionary(key, fc.jsonValue({ maxDepth: 2 })).map((value) => JSON.parse(JSON.stringify(value)));
  fc.assert(
    fc.property(object, object, fc.nat(2), (value, patch, indent) => {
      const patched = patchJson(JSON.stringify(value, null, indent), value, patch);
      expect(JSON.stringify(JSON.parse(patched))).toBe(JSON.stringify(merge(value, patch)));
    }),
    { numRuns: 500 },
  );
});
