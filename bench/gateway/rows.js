import { atLeast, atMost, atMostTimes } from "../harness/targets.js";
import { gatewayCalls } from "./calls.js";
import { openStreams } from "./open-streams.js";

const shareOfPortkey = (share) => [atMostTimes("cpuUs", share, "Portkey")];

export const gatewayRows = [
  {
    name: "gateway-json",
    title: "a 1 KB request",
    ...gatewayCalls({ calls: 6000 }),
    targets: shareOfPortkey(1 / 4),
  },
  {
    name: "gateway-large",
    title: "a 200 KB request in 200 messages",
    ...gatewayCalls({ calls: 600, promptBytes: 200_000, turns: 200 }),
    targets: shareOfPortkey(1 / 3),
  },
  {
    name: "gateway-stream",
    title: "a stream of 200 deltas",
    ...gatewayCalls({ calls: 1000, stream: true }),
    targets: shareOfPortkey(1 / 4),
  },
  {
    name: "translated-json",
    title: "Chat to Anthropic, a 1 KB request",
    ...gatewayCalls({ calls: 6000, provider: "anthropic" }),
    targets: shareOfPortkey(1 / 3),
  },
  {
    name: "translated-stream",
    title: "Chat to Anthropic, a stream of 200 deltas",
    ...gatewayCalls({ calls: 1000, provider: "anthropic", stream: true }),
    targets: shareOfPortkey(1 / 3),
  },
  {
    name: "open-streams",
    title: "1,000 streams open at once, of 100 deltas over 10 s",
    ...openStreams({ streams: 1000, seconds: 10, words: 100, contenders: ["bare proxy", "Portkey", "Stormjib"] }),
    targets: [atLeast("open", 1000), atMost("lost", 0), atMost("peakBytes", 250e6)],
  },
  {
    name: "many-streams",
    title: "10,000 streams open at once, of 20 deltas over 30 s. Needs `ulimit -n` above 20,100",
    ...openStreams({ streams: 10_000, seconds: 30, words: 20, contenders: ["Stormjib"] }),
    targets: [atLeast("open", 10_000), atMost("lost", 0)],
  },
];
