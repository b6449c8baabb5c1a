import fc from "fast-check";
import { expect, test } from "vitest";
import { Heap } from "./heap.js";

test("gives up its items in order, whichever were removed from its middle", () => {
  const entries = fc.array(fc.record({ key: fc.nat(50), removed: fc.boolean() }), { size: "medium" });
  fc.assert(
    fc.property(entries, (given) => {
      const heap = new Heap((a, b) => a.key < b.key);
      const items = given.map((entry) => ({ ...entry, heapIndex: -1 }));
      for (const item of items) heap.add(item);
      for (const item of items) if (item.removed) heap.remove(item);
      const keys = [];
      for (let first = heap.first; first; first = heap.first) {
        keys.push(first.key);
        heap.remove(first);
      }
      expect(keys).toEqual(given.flatMap(({ key, removed }) => (removed ? [] : key)).sort((a, b) => a - b));
    }),
  );
});
