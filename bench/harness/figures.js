const whole = (value) => Math.round(value).toLocaleString("en-US");
const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;
const milliseconds = (ms) => `${whole(ms)} ms`;
const microseconds = (us) => `${us < 10 ? us.toFixed(2) : whole(us)} µs`;

/** Every figure that a row can return, and how it is printed. */
export const figures = {
  calls: { label: "calls", format: whole },
  lost: { label: "lost", format: whole },
  silent: { label: "lost silently", format: whole },
  wasted: { label: "wasted", format: whole },
  p50Ms: { label: "p50", format: seconds },
  p90Ms: { label: "p90", format: seconds },
  p99Ms: { label: "p99", format: seconds },
  returnMs: { label: "back on the primary", format: seconds },
  totalMs: { label: "time", format: seconds },
  floorMs: { label: "floor", format: seconds },
  latencyUs: { label: "lone call", format: microseconds },
  perSecond: { label: "calls a second", format: whole },
  lagMs: { label: "harness lag", format: milliseconds },
  cpuUs: { label: "CPU per call", format: microseconds },
  heapBytes: { label: "heap per call", format: (bytes) => `${whole(bytes)} B` },
  small: { label: "1 KB", format: microseconds },
  smallStream: { label: "200 deltas", format: microseconds },
  longStream: { label: "20,000 deltas", format: microseconds },
  kb200: { label: "200 KB", format: microseconds },
  mb2: { label: "2 MB", format: microseconds },
  mb20: { label: "20 MB", format: microseconds },
  tools5: { label: "5 tools", format: microseconds },
  tools500: { label: "500 tools", format: microseconds },
  turns5: { label: "5 turns", format: microseconds },
  turns500: { label: "500 turns", format: microseconds },
  open: { label: "open at once", format: whole },
  peakBytes: { label: "peak RSS", format: (bytes) => `${whole(bytes / 1e6)} MB` },
  elapsedMs: { label: "elapsed", format: milliseconds },
  cpuMs: { label: "CPU", format: milliseconds },
};
