import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createProgram } from "./program.js";

function run(...args: string[]) {
  const result = { printed: "", exitCode: -1 };
  const write = (text: string) => {
    result.printed += text;
  };
  const program = createProgram().configureOutput({ writeOut: write, writeErr: write });
  program.exitOverride((exit) => {
    result.exitCode = exit.exitCode;
    throw exit;
  });
  expect(() => program.parse(args, { from: "user" })).toThrow();
  return result;
}

test("--version is the package's", () => {
  const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  expect(run("--version")).toEqual({ printed: `${version}\n`, exitCode: 0 });
});

test("--help lists the commands", () => {
  expect(run("--help")).toEqual({ printed: expect.stringMatching(/^ +demo \[options\] +run/m), exitCode: 0 });
});

test("a misspelt command fails with a suggestion", () => {
  expect(run("dmeo")).toEqual({ printed: expect.stringContaining("Did you mean demo?"), exitCode: 1 });
});
