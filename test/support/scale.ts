/** `npm run soak` sets `SOAK`, and the same tests then run at length. */
export const IS_LONG = process.env.SOAK !== undefined;
export const SEED = Number(process.env.SEED ?? 20270104);
export const SOAK_CALLS = Number(process.env.SOAK_CALLS ?? (IS_LONG ? 1_000_000 : 1200));

const FUZZ_FACTOR = Number(process.env.FUZZ_FACTOR ?? (IS_LONG ? 100 : 1));
/** fast-check's parameters for a property that gets this many cases in `npm test`. */
export const runs = (cases: number) => ({ numRuns: Math.ceil(cases * FUZZ_FACTOR) });
