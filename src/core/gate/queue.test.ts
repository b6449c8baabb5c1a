import fc from "fast-check";
import { expect, test } from "vitest";
import { Queue } from "./queue.js";

test("serves by priority and then by arrival, in whatever order items join and leave", () => {
  const steps = fc.array(
    fc.record({ priority: fc.nat(12), arrival: fc.nat(20), leaver: fc.option(fc.nat(), { freq: 2 }) }),
    { size: "large" },
  );
  fc.assert(
    fc.property(steps, (given) => {
      const queue = new Queue();
      const waiting = [];
      for (const [index, { leaver, priority, arrival }] of given.entries()) {
        const item = { priority, arrival: arrival + index / given.length };
        queue.add(item);
        waiting.push(item);
        if (leaver !== null) queue.remove(waiting.splice(leaver % waiting.length, 1)[0]);
      }
      expect([queue.size, queue.toArray().length]).toEqual([waiting.length, waiting.length]);
      for (const next of waiting.sort((a, b) => b.priority - a.priority || a.arrival - b.arrival)) {
        expect(queue.first === next).toBe(true);
        queue.remove(next);
      }
    }),
    { numRuns: 40 },
  );
});
