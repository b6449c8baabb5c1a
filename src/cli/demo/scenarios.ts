import type { Reply } from "../../testing/index.js";

export interface Moment {
  /** Since the scenario began. */
  elapsedMs: number;
  /** From 0 to 1, and the same on both sides for the same try of the same call. */
  luck: number;
}

export interface Scenario {
  name: string;
  story: string;
  /** The calls start evenly over `spanMs`, whatever becomes of the earlier ones. */
  calls: number;
  spanMs: number;
  /** Stormjib gets a route to a backup that speaks OpenAI's API. */
  hasBackup?: boolean;
  reply(moment: Moment): Reply;
}

export const ANSWER: Reply = { delayMs: 60, durationMs: 140 };
const OVERLOADED: Reply = { error: "overloaded", delayMs: 10 };
const BREAKS: Reply[] = [
  { ...ANSWER, error: "overloaded", at: "opening" },
  { ...ANSWER, fault: "reset", at: "midway" },
  { ...ANSWER, fault: "end", at: "midway" },
];

export const SCENARIOS: Scenario[] = [
  {
    name: "Healthy",
    story: "nothing goes wrong",
    calls: 40,
    spanMs: 1000,
    reply: () => ANSWER,
  },
  {
    name: "Brownout",
    story: "half of all requests get 529 Overloaded",
    calls: 120,
    spanMs: 3000,
    reply: ({ luck }) => (luck < 0.5 ? OVERLOADED : ANSWER),
  },
  {
    name: "Blackout",
    story: "every request gets 529 for four seconds",
    calls: 200,
    spanMs: 5000,
    reply: ({ elapsedMs }) => (elapsedMs >= 500 && elapsedMs < 4500 ? OVERLOADED : ANSWER),
  },
  {
    name: "Failover",
    story: "Anthropic stays down; Stormjib has an OpenAI backup",
    calls: 80,
    spanMs: 2000,
    hasBackup: true,
    reply: ({ elapsedMs }) => (elapsedMs >= 250 ? OVERLOADED : ANSWER),
  },
  {
    name: "Quiet outage",
    story: "no errors, but 2 s of silence first; a backup",
    calls: 100,
    spanMs: 2500,
    hasBackup: true,
    reply: ({ elapsedMs }) => (elapsedMs >= 750 ? { ...ANSWER, delayMs: 2000 } : ANSWER),
  },
  {
    name: "Broken streams",
    story: "three streams in ten break after their 200 OK",
    calls: 80,
    spanMs: 2000,
    reply: ({ luck }) => BREAKS[Math.floor(luck * 10)] ?? ANSWER,
  },
];
