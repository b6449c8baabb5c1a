import { atMost, atMostPercentOfCalls, atMostTimes, atMostTimesOwn } from "../harness/targets.js";
import { burst } from "./burst.js";
import { outage } from "./outage.js";
import { quietRows } from "./quiet-rows.js";

const REFUSAL = { error: "overloaded", delayMs: 20 };

export const outageRows = [
  outage({
    name: "brownout",
    title: "half of all requests get 529",
    fault: ({ chance }) => chance < 0.5 && REFUSAL,
    targets: [atMost("lost", 2), atMost("p99Ms", 4700)],
  }),
  outage({
    name: "blackout",
    title: "every request gets 529 from 2 s to 17 s, with no backup",
    fault: ({ second }) => second >= 2 && second < 17 && REFUSAL,
    targets: [atMost("lost", 0), atMost("wasted", 40)],
  }),
  outage({
    name: "failover",
    title: "every request gets 529 from 2 s to 12 s, with an OpenAI backup",
    hasBackup: true,
    recoversAtSecond: 12,
    fault: ({ second }) => second >= 2 && second < 12 && REFUSAL,
    targets: [atMost("lost", 0), atMost("wasted", 17), atMost("returnMs", 3000)],
  }),
  outage({
    name: "hang",
    title: "silence from 2 s on, with 3 s for an attempt and an OpenAI backup",
    hasBackup: true,
    timeoutMs: 3000,
    without: ["Anthropic SDK"],
    fault: ({ second }) => second >= 2 && { fault: "stall" },
    targets: [atMost("lost", 0), atMost("p50Ms", 1200)],
  }),
  outage({
    name: "slow-answer",
    title: "3% of answers take 10 s, with an OpenAI backup; times are of calls from 4 s on",
    seconds: 30,
    warmUpSeconds: 4,
    hasBackup: true,
    without: ["Anthropic SDK"],
    options: { hedge: true },
    fault: ({ chance, answer }) => chance < 0.03 && { ...answer, delayMs: 10_000 },
    targets: [atMost("lost", 0), atMost("p99Ms", 3000), atMostPercentOfCalls("wasted", 5)],
  }),
  outage({
    name: "stream-error",
    title: "30% of streams open, then send an error",
    seconds: 10,
    streamed: true,
    fault: ({ chance }) => chance < 0.3 && { ...REFUSAL, at: "opening" },
    targets: [atMost("lost", 0), atMost("p99Ms", 3000)],
  }),
  outage({
    name: "stream-cut",
    title: "30% of streams end early, cleanly",
    seconds: 10,
    streamed: true,
    options: { stream: { recover: "buffer" } },
    fault: ({ chance, answer }) => chance < 0.3 && { ...answer, fault: "end", at: "midway" },
    targets: [atMost("lost", 2), atMost("silent", 0)],
  }),
  outage({
    name: "heavy-brownout",
    title: "80% of requests get 529",
    seconds: 5,
    giveUpSeconds: 70,
    fault: ({ chance }) => chance < 0.8 && REFUSAL,
    targets: [atMostTimes("lost", 0.5, "Anthropic SDK")],
  }),
  outage({
    name: "long-hint",
    title: "one call's requests get 503 with Retry-After: 3600",
    seconds: 10,
    giveUpSeconds: 20,
    fault: ({ call }) => call === 60 && { raw: { status: 503, headers: { "retry-after": "3600" }, body: "" } },
    targets: [atMost("lost", 1)],
  }),
  outage({
    name: "poison",
    title: "100 calls in a row always get 500, among 200 healthy ones",
    seconds: 10,
    giveUpSeconds: 20,
    fault: ({ call }) => call >= 60 && call < 160 && { error: "server_error", delayMs: 20 },
    targets: [atMost("lost", 100), atMost("p99Ms", 10_000)],
  }),
  ...quietRows,
  burst({
    name: "rate-limit",
    title: "1,000 calls at once, with a limit of 50 a second that headers report",
    limits: { requestsPerMinute: 3000, burstSeconds: 1 },
    targets: [atMost("lost", 0), atMost("wasted", 50), atMost("totalMs", 21_000)],
  }),
  burst({
    name: "hidden-limit",
    title: "1,000 calls at once, with a limit of 50 a second, no headers and no Retry-After",
    limits: { requestsPerMinute: 3000, burstSeconds: 1, headers: false, retryAfter: false },
    targets: [atMost("lost", 0), atMost("wasted", 100), atMost("totalMs", 24_000)],
  }),
  burst({
    name: "token-limit",
    title: "1,000 calls at once, of 100 to 4,000 tokens, with a limit of 50,000 input tokens a second",
    limits: { inputTokensPerMinute: 3_000_000, burstSeconds: 1 },
    promptBytes: [400, 600, 16_000, 1000, 3000],
    targets: [atMost("lost", 0), atMostPercentOfCalls("wasted", 5), atMostTimesOwn("totalMs", 1.1, "floorMs")],
  }),
];
