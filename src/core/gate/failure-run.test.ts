import { expect, test } from "vitest";
import { liveMegabytes } from "../../../test/support/heap.js";
import { FailureRun } from "./failure-run.js";

test("failures that a success has forgiven take no memory", async () => {
  const runs = Array.from({ length: 50 }, () => new FailureRun());
  const before = await liveMegabytes();
  for (const run of runs) {
    for (let turn = 0; turn < 5000; turn++) {
      run.failed(run.start());
      run.succeeded(run.start());
    }
  }
  expect(await liveMegabytes()).toBeLessThan(before + 2);
  expect(runs.map((run) => run.failed(run.start()))).toEqual(Array(50).fill(1));
});
