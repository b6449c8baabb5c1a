import fc from "fast-check";

const ODD_VALUES = [
  "",
  "0",
  "-1",
  "1",
  "0.001",
  "1e999",
  "NaN",
  "Infinity",
  "0x10",
  "9".repeat(400),
  "1, 2",
  "__proto__",
];
const TIMES = ["1s", "6m0s", "1.5.2s", "99999999d", "2099-01-01T00:00:00Z", "Fri, 31 Dec 9999 23:59:59 GMT", "1970"];
const value = fc.oneof(
  fc.constantFrom(...ODD_VALUES, ...TIMES),
  fc.nat().map(String),
  fc.string({ unit: fc.constantFrom(..."0123456789.smhd -:é") }).map((text) => text.trim()),
);
const headersNamed = (names) =>
  fc.dictionary(fc.constantFrom(...names), value, { noNullPrototype: true, size: "max", maxKeys: 8 });

const limit = (name) =>
  fc
    .tuple(value, value, value)
    .map((values) => ["limit", "remaining", "reset"].map((part, index) => [name(part), values[index]]));
const limits = fc.oneof(
  ...["requests", "tokens", "project-tokens"].map((unit) => limit((part) => `x-ratelimit-${part}-${unit}`)),
  ...["requests", "tokens", "input-tokens", "output-tokens"].map((unit) =>
    limit((part) => `anthropic-ratelimit-${unit}-${part}`),
  ),
);

export const responseHeaders = fc
  .tuple(
    headersNamed([
      "retry-after",
      "retry-after-ms",
      "date",
      "x-should-retry",
      "content-type",
      "request-id",
      "constructor",
    ]),
    fc.array(limits, { maxLength: 3 }),
  )
  .map(([plain, triples]) => ({ ...plain, ...Object.fromEntries(triples.flat()) }));

export const requestHeaders = headersNamed([
  ...["tenant", "priority", "timeout", "fallback", "__proto__", ""].map((name) => `x-stormjib-${name}`),
  ...[
    "x-stainless-timeout",
    "x-stainless-retry-count",
    "x-server-timeout",
    "anthropic-beta",
    "traceparent",
    "constructor",
  ],
]);
