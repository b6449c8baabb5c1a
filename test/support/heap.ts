import { setImmediate as nextTurn } from "node:timers/promises";
import { getHeapCodeStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

/** The megabytes of objects and buffers that a full collection leaves. Code, which grows as it warms, is left out. */
export async function liveMegabytes(): Promise<number> {
  // A weak reference holds until the end of its turn, and buffers are freed a collection after their owners.
  for (let pass = 0; pass < 2; pass++) {
    await nextTurn();
    collect();
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  const code = getHeapCodeStatistics();
  return (heapUsed + arrayBuffers - code.code_and_metadata_size - code.bytecode_and_metadata_size) / 2 ** 20;
}
