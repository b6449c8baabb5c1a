/** The nearest-rank percentile, so always a value that was measured, or NaN if none was. `share` runs from 0 to 1. */
export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? Number.NaN;
}

export const median = (values) => percentile(values, 0.5);
