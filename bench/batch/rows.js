import { atMost } from "../harness/targets.js";
import { killAndResume } from "./million.js";
import { killAtRandom } from "./spreadsheet.js";

/** The command's default, and so the most calls that a kill can cut off. */
const WINDOW = 4000;

/** @type {import("../harness/measure.js").Row[]} */
export const batchRows = [
  {
    name: "batch",
    title: "stormjib batch on a million lines, killed half way and resumed; slow answers keep its window full",
    contenders: ["Stormjib"],
    rounds: 1,
    prepare: async () => () => killAndResume({ lines: 1_000_000, answerMs: 500 }),
    targets: [atMost("lost", 0), atMost("wasted", WINDOW), atMost("peakBytes", 300e6)],
  },
  ...Object.entries({
    live: "gpt-4o-mini",
    anthropic: "claude-haiku-4-5",
    openai: "gpt-4o-mini",
    gemini: "gemini-2.5-flash",
  }).map(([way, model]) => ({
    name: `batch-csv-${way}`,
    title: `100,000 rows from CSV to CSV, ${way === "live" ? way : `through ${way}'s batch API`}, killed at random`,
    contenders: ["Stormjib"],
    rounds: 1,
    prepare: async () => () =>
      killAtRandom({ rows: 100_000, model, flags: way === "live" ? [] : ["--provider-batch"] }),
    targets: [atMost("lost", 0), atMost("peakBytes", 300e6), ...(way === "live" ? [] : [atMost("wasted", 0)])],
  })),
];
