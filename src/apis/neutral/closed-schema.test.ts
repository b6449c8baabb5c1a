import { expect, test } from "vitest";
import { closeSchema } from "./closed-schema.js";

const string = { type: "string" };
const having = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const only = (properties) => ({ ...having(properties), additionalProperties: false });

test("the members of allOf become one closed object, references and shared properties included", () => {
  const schema = {
    ...having({ a: string }),
    allOf: [{ $ref: "#/$defs/Base" }, having({ inner: having({ y: string }) })],
    $defs: { Base: having({ inner: having({ x: string }) }) },
  };
  expect(closeSchema(schema)).toEqual({
    ...only({ a: string, inner: only({ x: string, y: string }) }),
    $defs: { Base: only({ inner: only({ x: string }) }) },
  });
});

test("an allOf that only wraps a reference stays, so that it may be recursive", () => {
  const next = { description: "The next", allOf: [{ $ref: "#" }] };
  expect(closeSchema(having({ next }))).toEqual(only({ next }));
});

test("alternatives are closed one by one", () => {
  expect(closeSchema({ anyOf: [having({ a: string }), having({ b: string })] })).toEqual({
    anyOf: [only({ a: string }), only({ b: string })],
  });
});

test.each([
  ["members that disagree", { allOf: [having({ a: string }), { ...having({ b: string }), type: "array" }] }],
  ["a member that is closed already", { allOf: [only({ a: string }), having({ b: string })] }],
  ["properties beside and inside alternatives", { ...having({ a: string }), oneOf: [having({ b: string })] }],
  ["a required property that is not listed", { ...having({ a: string }), required: ["b"] }],
  ["an object that is ruled out", { not: having({ a: string }) }],
  ["a definition that includes itself", { $defs: { A: { ...having({ a: string }), $ref: "#/$defs/A" } } }],
])("a schema with %s cannot be closed", (_, schema) => {
  expect(closeSchema(schema)).toBeUndefined();
});
