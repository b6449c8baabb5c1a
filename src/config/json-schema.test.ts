import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { readConfigFile } from "./file.js";

const inRepository = (path) => new URL(`../../${path}`, import.meta.url).pathname;
const accepts = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(readFileSync(inRepository("schema.json"))));
const EXAMPLE = inRepository("examples/gateway/stormjib.yaml");

test("an editor accepts the example, as the commands do", () => {
  expect(accepts(parse(readFileSync(EXAMPLE, "utf8"))) || accepts.errors).toBe(true);
  expect(readConfigFile(EXAMPLE, { APP_KEY: "a", BATCH_KEY: "b", ADMIN_KEY: "c" }).options.gateway.keys).toHaveLength(
    2,
  );
});

test("an editor lets a variable stand for a number, and marks a mistake", () => {
  expect(accepts({ gateway: { port: `\${PORT}` } })).toBe(true);
  const mistakes = [{ retry: { maxAttempt: 3 } }, { stream: { recover: "resume" } }, { budgets: [{ usd: 5 }] }];
  expect(mistakes.filter((options) => accepts(options))).toEqual([]);
});
