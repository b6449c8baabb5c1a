import fc from "fast-check";
import { expect, test } from "vitest";
import { Untranslatable } from "../../src/apis/neutral/codec.js";
import { fuzz } from "./fuzz.js";
import { edits, mutated, written } from "./mutations.js";
import { SAMPLES } from "./samples.js";

const wire = fc.constantFrom(...SAMPLES);
const model = fc.constantFrom(
  "claude-sonnet-4-6",
  "claude-opus-4-7",
  "gpt-4o",
  "gpt-5",
  "gemini-3.5-flash",
  "__proto__",
);
const parsed = (value, changes) => JSON.parse(written(mutated(value, changes)));

/** A codec may refuse, in words fit for a record. What is too deep to write, its callers refuse for it. */
function carriesOrRefuses(carry) {
  try {
    carry();
  } catch (error) {
    if (!(error instanceof Untranslatable) && !/call stack/.test(error.message)) throw error;
    expect(error.message.length).toBeLessThan(300);
  }
}

test("a mutated request is carried to any API and model, or refused", () =>
  fuzz(400, { from: wire, to: wire, model, edits }, ({ from, to, model, edits }) => {
    const body = parsed(from.request(false), edits);
    const destination = { model, stream: false, compatible: false };
    carriesOrRefuses(() => to.codec.writeRequest(from.read(body), destination));
    carriesOrRefuses(() => from.codec.fitTo(body, destination));
    carriesOrRefuses(() => from.codec.withoutSignatures(body));
    carriesOrRefuses(() => from.codec.appendTurns(body, "So far", "Go on"));
  }));

test("a mutated answer is carried to any API as one that can be read, or refused", () =>
  fuzz(400, { from: wire, to: wire, edits }, ({ from, to, edits }) => {
    let carried;
    carriesOrRefuses(() => {
      carried = JSON.stringify(to.codec.writeAnswer(from.codec.readAnswer(parsed(from.answer, edits)), {}));
    });
    if (carried) expect(to.codec.readAnswer(JSON.parse(carried)).at(-1).type).toBe("end");
  }));
