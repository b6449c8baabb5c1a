import { figures } from "./figures.js";

/**
 * Judges Stormjib, given each contender's figures from one run.
 * @typedef {(results: Record<string, Record<string, number>>) => { met: boolean, text: string }} Target
 */

/** @returns {Target} */
export function atMost(figure, limit) {
  const { label, format } = figures[figure];
  return ({ Stormjib }) => ({
    met: Stormjib[figure] <= limit,
    text: `${label} ≤ ${format(limit)}: ${format(Stormjib[figure])}`,
  });
}

/** @returns {Target} */
export function atMostPercentOfCalls(figure, limit) {
  return ({ Stormjib }) => {
    const percent = (100 * Stormjib[figure]) / Stormjib.calls;
    return { met: percent <= limit, text: `${figures[figure].label} ≤ ${limit}% of calls: ${percent.toFixed(1)}%` };
  };
}

/** @returns {Target} */
export function atMostTimes(figure, limit, peer) {
  return (results) => {
    const ratio = results.Stormjib[figure] / results[peer][figure];
    return {
      met: ratio <= limit,
      text: `${figures[figure].label} ≤ ${Number(limit.toFixed(2))} × ${peer}: ${ratio.toFixed(2)} ×`,
    };
  };
}

/** @returns {Target} */
export function atMostTimesOwn(figure, limit, base) {
  return ({ Stormjib }) => {
    const ratio = Stormjib[figure] / Stormjib[base];
    const text = `${figures[figure].label} ≤ ${limit} × ${figures[base].label}: ${ratio.toFixed(2)} ×`;
    return { met: ratio <= limit, text };
  };
}

/** @returns {Target} */
export function atMostAbove(figure, limit, peer) {
  const { label, format } = figures[figure];
  return (results) => {
    const added = results.Stormjib[figure] - results[peer][figure];
    return { met: added <= limit, text: `${label} ≤ ${format(limit)} above ${peer}: ${format(added)}` };
  };
}

/** @returns {Target} */
export function atLeast(figure, limit) {
  const { label, format } = figures[figure];
  return ({ Stormjib }) => ({
    met: Stormjib[figure] >= limit,
    text: `${label} ≥ ${format(limit)}: ${format(Stormjib[figure])}`,
  });
}

/** Judges every contender, by the worst. @returns {Target} */
export function growsAtMost(figure, base, limit) {
  return (results) => {
    const ratios = Object.entries(results).map(([name, measured]) => [name, measured[figure] / measured[base]]);
    const [worst, ratio] = ratios.reduce((a, b) => (b[1] > a[1] ? b : a));
    const text = `${figures[figure].label} ≤ ${limit} × ${figures[base].label}: ${ratio.toFixed(1)} × for ${worst}`;
    return { met: ratio <= limit, text };
  };
}
