import fc from "fast-check";
import { expect } from "vitest";
import { runs } from "../support/scale.js";

const SHARED = [Object, Array, Function, String].flatMap((type) => [type, type.prototype]);
const sharedKeys = () => [...SHARED, Object.prototype.toString].map((shared) => Reflect.ownKeys(shared));
const PRISTINE = sharedKeys();

/** Checks a property on this many cases, or more under `npm run soak`, and that none has written to a prototype. */
export async function fuzz(cases: number, inputs, holds) {
  const isAsync = holds.constructor.name === "AsyncFunction";
  await fc.assert((isAsync ? fc.asyncProperty : fc.property)(fc.record(inputs), holds), runs(cases));
  expect(sharedKeys()).toEqual(PRISTINE);
}
