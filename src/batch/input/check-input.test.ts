import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { chatLine } from "../../../test/batch/workbench.js";
import { temporaryFolder } from "../../../test/support/spend-entries.js";
import type { Engine } from "../../llm/engine.js";
import { checkInput } from "./check-input.js";
import { Input } from "./input.js";

const knowsEveryModel = { quote: () => ({ target: "any" }) } as unknown as Engine;

it.each([
  [1, true],
  [2, false],
  [1002, false],
])("tells whether a file with %i models has only one", async (count, hasOneModel) => {
  const path = join(temporaryFolder(), "in.jsonl");
  writeFileSync(path, Array.from({ length: count }, (_, n) => chatLine(`id-${n}`, "Hi", `model-${n}`)).join("\n"));
  const input = await Input.open(path, { addressOf: (model) => model });
  onTestFinished(() => input.close());
  const checked = await checkInput(input, knowsEveryModel, { lineFailed() {}, notice() {} });
  expect(checked).toMatchObject({ goodLines: count, hasOneModel });
});
