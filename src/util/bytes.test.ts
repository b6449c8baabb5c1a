import { expect, test } from "vitest";
import { liveMegabytes } from "../../test/support/heap.js";
import { ByteQueue } from "./bytes.js";

test("bytes that come one at a time keep their order, and take little more room than their own", async () => {
  const bytes = Uint8Array.from({ length: 200_000 }, (_, index) => index % 251);
  const queue = new ByteQueue();
  const before = await liveMegabytes();
  for (let at = 0; at < bytes.length; at++) queue.push(bytes.subarray(at, at + 1));
  expect(await liveMegabytes()).toBeLessThan(before + 4);
  expect(Buffer.compare(queue.take(), bytes)).toBe(0);
});
