import { atMost } from "../harness/targets.js";
import { outage } from "./outage.js";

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
];
