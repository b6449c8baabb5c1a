import { atMost, atMostPercentOfCalls } from "../harness/targets.js";
import { outage } from "./outage.js";

const WELL_SECONDS = 5;

/** The primary is well for 5 s and then has the `fault`, with no error to say so. Times are of the calls from then on. */
const quiet = ({ fault, title, ...row }) =>
  outage({
    title: `from 5 s on, ${title}; an OpenAI backup, and 3 s for a peer's attempt`,
    seconds: 45,
    warmUpSeconds: WELL_SECONDS,
    giveUpSeconds: 30,
    hasBackup: true,
    quiet: true,
    timeoutMs: 3000,
    without: ["Anthropic SDK"],
    fault: (request) => request.second >= WELL_SECONDS && fault(request),
    ...row,
  });

const noneLost = atMost("lost", 0);
const prompt = [noneLost, atMost("p50Ms", 1300), atMost("p99Ms", 10_000)];
const longPrompt = ({ call, answer }) => call % 10 === 0 && { ...answer, delayMs: 20_000 };

export const quietRows = [
  quiet({ name: "quiet-hang", title: "silence", fault: () => ({ fault: "stall" }), targets: prompt }),
  quiet({
    name: "quiet-stream",
    title: "streams open and go silent",
    streamed: true,
    fault: () => ({ fault: "stall", at: "opening" }),
    targets: prompt,
  }),
  quiet({
    name: "quiet-slow",
    title: "answers take ten times as long",
    fault: ({ answer }) => ({ ...answer, delayMs: 10 * answer.delayMs }),
    targets: prompt,
  }),
  quiet({
    name: "quiet-drip",
    title: "streams come at a twenty-fifth of their pace",
    streamed: true,
    giveUpSeconds: 35,
    fault: ({ answer }) => ({ ...answer, durationMs: 25 * answer.durationMs }),
    targets: [noneLost, atMost("p90Ms", 2700)],
  }),
  quiet({
    name: "quiet-empty",
    title: "30% of answers are empty",
    seconds: 15,
    fault: ({ chance, answer }) => chance < 0.3 && { ...answer, text: "" },
    targets: [noneLost],
  }),
  quiet({
    name: "quiet-400",
    title: "every request gets a plain 400",
    seconds: 15,
    fault: () => ({ error: "bad_request", delayMs: 20 }),
    targets: [atMost("lost", 12)],
  }),
  quiet({
    name: "long-prompts",
    title: "a tenth of prompts take 20 s wherever they go",
    seconds: 25,
    fault: longPrompt,
    backupFault: longPrompt,
    targets: [noneLost, atMostPercentOfCalls("wasted", 3.5)],
  }),
];
