import { atMost } from "../harness/targets.js";
import { killAndResume } from "./million.js";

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
];
