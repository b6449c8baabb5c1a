import fc from "fast-check";

const DEPTH = 10_000;
/** Values that `JSON.stringify` cannot write, by the placeholder that stands for each. */
const UNWRITABLE = {
  "<deep array>": "[".repeat(DEPTH) + "]".repeat(DEPTH),
  "<deep object>": `${'{"items":'.repeat(DEPTH)}{}${"}".repeat(DEPTH)}`,
  "<infinity>": "1e999",
};
const INHERITED = ["__proto__", "constructor", "prototype", "toString", "valueOf", "hasOwnProperty", "length"];
const POLLUTERS = [
  '{"__proto__":{"polluted":true}}',
  '{"constructor":{"prototype":{"polluted":true}}}',
  '{"polluted":true}',
  '{"toString":1,"valueOf":1}',
  '[{"toString":1}]',
].map((json) => JSON.parse(json));

const junk = fc.oneof(
  fc.constantFrom(null, true, "", " ", 0, -1, 0.5, 2 ** 53, 1e308, [], {}, [null], [[]], "\ud800", "\0\r\n"),
  fc.constantFrom(...INHERITED),
  fc.constantFrom(...POLLUTERS),
  fc.constantFrom(...Object.keys(UNWRITABLE)),
  fc.jsonValue({ maxDepth: 1 }),
);

const edit = fc.record({
  kind: fc.constantFrom("replace", "replace", "remove", "add", "borrow", "repeat"),
  at: fc.noBias(fc.nat(9999)),
  other: fc.noBias(fc.nat(9999)),
  key: fc.constantFrom(...INHERITED, "error", "code", "type", "usage", "index", "headers", "$ref", "n"),
  value: junk,
});
export const edits = fc.array(edit, { minLength: 1, maxLength: 3 });

/** Every place in a value, as its holder and its key. */
export function placesIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}

const copy = (value) => JSON.parse(JSON.stringify(value));
const put = (holder, key, value) =>
  Object.defineProperty(holder, key, { value: copy(value), enumerable: true, writable: true, configurable: true });

export function mutated(original, changes) {
  const root = copy(original);
  for (const { kind, at, other, key: newKey, value } of changes) {
    const places = placesIn(root);
    if (places.length === 0) break;
    const [holder, key] = places[at % places.length];
    const [lender, lent] = places[other % places.length];
    const isList = Array.isArray(holder);
    if (kind === "replace") put(holder, key, value);
    else if (kind === "borrow") put(holder, key, lender[lent]);
    else if (isList)
      holder.splice(key, 1, ...(kind === "remove" ? [] : [holder[key], copy(kind === "add" ? value : holder[key])]));
    else if (kind === "remove") delete holder[key];
    else put(holder, kind === "add" ? newKey : lent, value);
  }
  return root;
}

/** A copy of the value for each place in it and each way to nest too deeply there. */
export const deepened = (original) =>
  placesIn(original).flatMap((_, at) =>
    ["<deep array>", "<deep object>"].map((value) => mutated(original, [{ kind: "replace", at, other: 0, value }])),
  );

/** The JSON text of a mutated value. */
export const written = (value) =>
  JSON.stringify(value).replace(/"(<[a-z ]+>)"/g, (quoted, placeholder) => UNWRITABLE[placeholder] ?? quoted);

const FRAGMENTS = [
  "\n",
  "\r",
  "\n\n",
  "\r\n\r\n",
  "data:",
  "event: error\n",
  "data: [DONE]\n\n",
  ":",
  '"',
  "\\",
  "{",
  "\ufeff",
];
const someBytes = fc.oneof(
  fc.uint8Array({ maxLength: 8 }),
  fc.constantFrom(...FRAGMENTS).map((text) => Buffer.from(text)),
);
export const anyBytes = fc.array(someBytes, { maxLength: 40, size: "max" }).map((pieces) => Buffer.concat(pieces));
export const splices = fc.array(fc.tuple(fc.noBias(fc.nat(99_999)), fc.nat(40), someBytes), { maxLength: 3 });

export const spliced = (original, changes) =>
  changes.reduce((bytes, [position, removed, inserted]) => {
    const at = position % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]);
  }, Buffer.from(original));

export const cuts = fc.array(fc.noBias(fc.nat(99_999)), { maxLength: 20 });

export function chunked(bytes, positions) {
  const ends = [...positions.map((at) => at % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
}
