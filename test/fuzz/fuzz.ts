import fc from "fast-check";
import { expect } from "vitest";
import { runs } from "../support/scale.js";

const SHARED = [Object, Array, Function, String].flatMap((type) => [type, type.prototype]);
const sharedKeys = () => [...SHARED, Object.prototype.toString].map((shared) => Reflect.ownKeys(shared));
const PRISTINE = sharedKeys();

/**
 * Checks a property on this many cases, or more under `npm run soak`, and that none has written to a prototype.
 *
 * Code that refuses everything satisfies most properties. So a property calls `met` with the name of what became of
 * its case, and `floors` gives the least share of the cases for each name, low enough to hold under any seed.
 */
export async function fuzz(cases: number, inputs, holds, floors = {}) {
  const counts = new Map();
  const met = (name) => void counts.set(name, (counts.get(name) ?? 0) + 1);
  const isAsync = holds.constructor.name === "AsyncFunction";
  const property = (isAsync ? fc.asyncProperty : fc.property)(fc.record(inputs), (input) => holds(input, met));
  const { numRuns } = runs(cases);
  await fc.assert(property, { numRuns });
  expect(sharedKeys()).toEqual(PRISTINE);
  for (const [name, least] of Object.entries(floors))
    expect((counts.get(name) ?? 0) / numRuns, `the share of cases that are "${name}"`).toBeGreaterThanOrEqual(least);
}
