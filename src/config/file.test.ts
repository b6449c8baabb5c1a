// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the file's own syntax for a variable
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createStormjib } from "../index.js";
import { readConfigFile } from "./file.js";

const folder = mkdtempSync(join(tmpdir(), "stormjib-config-"));
const file = join(folder, "stormjib.yaml");
afterAll(() => rmSync(folder, { recursive: true }));

function read(contents, environment = {}) {
  writeFileSync(file, contents);
  return readConfigFile(file, environment);
}

function refusalOf(contents, environment = {}) {
  try {
    read(contents, environment).use(createStormjib);
  } catch (error) {
    return error.message.replaceAll(`${file}:`, "");
  }
}

test.each([
  ["YAML", "retry:\n  maxAttempts: 3\n"],
  ["JSON, with tabs", '{\n\t"retry": {\n\t\t"maxAttempts": 3\n\t}\n}'],
  ["a byte order mark and CRLF", "\uFEFFretry:\r\n  maxAttempts: 3\r\n"],
  ["a quoted number", "retry: { maxAttempts: '3' }"],
])("reads %s", (_, contents) => {
  expect(read(contents).options).toEqual({ retry: { maxAttempts: 3 } });
});

test("a variable with no braces is refused, unless it can only be text", () => {
  const contents = "providers: { openai: { apiKey: $KEY } }";
  expect(refusalOf(contents, { KEY: "secret" })).toBe(
    "1: providers.openai.apiKey needs braces to read the environment: write ${KEY}",
  );
  expect(read(contents).options.providers.openai.apiKey).toBe("$KEY");
});

test("stormjib.yml is not passed over in silence", () => {
  const elsewhere = mkdtempSync(join(folder, "yml-"));
  const home = process.cwd();
  process.chdir(elsewhere);
  onTestFinished(() => process.chdir(home));
  expect(readConfigFile().options).toEqual({});
  writeFileSync("stormjib.yml", "hedge: true");
  expect(() => readConfigFile()).toThrow("stormjib.yml: rename it stormjib.yaml, or name it with --config");
  expect(readConfigFile("stormjib.yml").options).toEqual({ hedge: true });
});

test("what is commented out is empty", () => {
  expect(read("# nothing\n").options).toEqual({});
  expect(read("---\n").options).toEqual({});
  expect(read("budgets:\n#  - usd: 1\nretry:\n").options).toEqual({ budgets: [], retry: {} });
});

test("a value gets the type that its option wants", () => {
  const contents = `
    budgets: [{ usd: \${N}, per: day, tenant: 007, soft: "\${YES}" }]
    providers: { openai: { apiKey: \${N} }, gemini: { apiKey: 12345678901234567890 } }
    routes: { 3.10: [{ target: openai/m, params: { seed: \${N}, user: "\${N}", stop: null } }] }`;
  expect(read(contents, { N: "0100", YES: "true" }).options).toEqual({
    budgets: [{ usd: 100, per: "day", tenant: "007", soft: true }],
    providers: { openai: { apiKey: "0100" }, gemini: { apiKey: "12345678901234567890" } },
    routes: { "3.10": [{ target: "openai/m", params: { seed: 100, user: "0100", stop: null } }] },
  });
});

test("a variable's value is never read as YAML or as a reference, nor is one in a comment read at all", () => {
  const value = "x\nhedge: true # ${B} $&";
  expect(read("store: ${A}/$${A} # ${UNSET}", { A: value }).options).toEqual({ store: `${value}/\${A}` });
});

test("aliases and merges are expanded", () => {
  const contents = "providers:\n  a: &a { api: openai, apiKey: ${KEY} }\n  b: { <<: *a, prefer: chat }";
  expect(read(contents, { KEY: "k" }).options.providers.b).toEqual({ api: "openai", apiKey: "k", prefer: "chat" });
});

test.each([
  ["hedge: true\nstore: ${DIR}", "2: store needs the environment variable DIR, which is not set"],
  ["store: ${DIR:-here}", "1: store holds a ${…} that is not just a variable's name"],
  ["retry:\n  maxAtempts: 3", "2: retry.maxAtempts is not an option"],
  ["budgets:\n  - per: day\n    usd: 1,5", "3: budgets[0].usd must be a number from 0 to 9000000"],
  ["budgets:\n  - per: day\n    usd: 1\n    tenant:", "4: budgets[0].tenant must be text"],
  ["routes:\n  gpt-4.1:\n    - openai/a\n    - nobody/b", '4: routes.gpt-4.1[1] names the provider "nobody"'],
  ["hedge: true\nproviders:\n  mine: {}", "3: providers.mine.api must be one of"],
  ["hedge: true\nhedge: false", "2: invalid YAML near hedge: a key is given twice"],
  ["retry:\n\tmaxAttempts: 3", "2: invalid YAML near retry: a tab"],
  ["routes: &r { a: *r }", "1: invalid YAML near routes.a: a * that names no earlier value"],
  ["- hedge", "1: the file must be an object"],
  [Buffer.from("\uFEFFhedge: true", "utf16le"), " is not UTF-8 text"],
])("%j is refused with its place", (contents, message) => {
  expect(refusalOf(contents).slice(0, message.length)).toBe(message);
});

test.each([
  "{ api: ${KEY} }",
  "{ api: SECRET }",
  "{ apiKey:SECRET }",
  "{ headers: { authorization:Bearer SECRET } }",
  "\n    apiKey:SECRET\n    api: openai",
  "\n    api: openai\n    apiKey SECRET",
  "\n    api: openai\n    apiKey=SECRET\n    prefer: chat",
  '{ apiKey: "SECRET }',
  "{ apiKey: *SECRET }",
  "{ apiKey: !SECRET }",
  "{ apiKey: ${SECRET-1} }",
  "\n    apiKey: |SECRET",
])("the error for %j does not quote the secret", (provider) => {
  const message = refusalOf(`providers:\n  openai: ${provider}`, { KEY: "a\n  SECRET" });
  expect(message).toMatch(/^\d: .*providers\.openai/);
  expect(message).not.toContain("SECRET");
});

test("a file that is named must exist", () => {
  expect(() => readConfigFile(join(folder, "absent.yaml"))).toThrow("absent.yaml: there is no such file");
});
