import { atLeast, atMost, atMostAbove, atMostTimes } from "../harness/targets.js";
import { budgetCalls } from "./budget-calls.js";
import { coldStart } from "./cold-start.js";
import { policyCalls } from "./policy-calls.js";
import { queuedCalls } from "./queued-calls.js";
import { sdkCalls } from "./sdk-calls.js";

export const overheadRows = [
  {
    name: "openai-json",
    title: "the openai SDK, a 1 KB request",
    ...sdkCalls({ sdk: "openai", calls: 5000 }),
    targets: [atMostTimes("cpuUs", 0.65, "no wrapper")],
  },
  {
    name: "openai-stream",
    title: "the openai SDK, a stream of 200 deltas",
    ...sdkCalls({ sdk: "openai", streamed: true, calls: 500 }),
    targets: [atMostTimes("cpuUs", 1, "no wrapper")],
  },
  {
    name: "openai-large",
    title: "the openai SDK, a 200 KB request",
    ...sdkCalls({ sdk: "openai", promptBytes: 200_000, calls: 400 }),
    targets: [],
  },
  {
    name: "anthropic-json",
    title: "the Anthropic SDK, a 1 KB request",
    ...sdkCalls({ sdk: "anthropic", calls: 5000 }),
    targets: [],
  },
  {
    name: "anthropic-stream",
    title: "the Anthropic SDK, a stream of 200 deltas",
    ...sdkCalls({ sdk: "anthropic", streamed: true, calls: 500 }),
    targets: [],
  },
  {
    name: "google-json",
    title: "the Google SDK, a 1 KB request",
    ...sdkCalls({ sdk: "google", calls: 5000 }),
    targets: [],
  },
  {
    name: "google-stream",
    title: "the Google SDK, a stream of 200 deltas",
    ...sdkCalls({ sdk: "google", streamed: true, calls: 150 }),
    targets: [],
  },
  {
    name: "budget",
    title: "jib.fetch under a hard budget, which for Stormjib is on lmdb",
    ...budgetCalls,
    targets: [atMostAbove("latencyUs", 1000, "no budget"), atLeast("perSecond", 5000)],
  },
  {
    name: "policy",
    title: "retry, breaker, timeout and limit around a function that returns at once",
    ...policyCalls,
    targets: [atMostTimes("cpuUs", 0.5, "cockatiel")],
  },
  {
    name: "queue",
    title: "100,000 queued calls; Stormjib's have a priority, a deadline and an abort signal",
    ...queuedCalls,
    targets: [atMostTimes("heapBytes", 2, "p-limit"), atMost("cpuUs", 10)],
  },
  {
    name: "import",
    title: "import and createStormjib() in a new process",
    ...coldStart,
    targets: [atMost("elapsedMs", 100)],
  },
];
