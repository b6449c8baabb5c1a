/** Milliseconds, or text such as `"250ms"`, `"1.5s"`, `"5m"`, `"2h"` or `"1m30s"`. */
export type Duration = number | string;

const UNIT_MS = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const NUMBER = /^\d+(?:\.\d+)?$/;
const PART = /(\d+(?:\.\d+)?) ?(ns|us|µs|ms|s|m|h|d) ?/y;

/** Milliseconds, or `undefined` for anything that is not a duration. A bare number is milliseconds. */
export function parseDuration(duration: Duration): number | undefined {
  if (typeof duration === "number") return duration >= 0 ? duration : undefined;
  const text = duration.trim();
  if (NUMBER.test(text)) return Number(text);
  let ms = 0;
  PART.lastIndex = 0;
  do {
    const part = PART.exec(text);
    if (!part) return undefined;
    ms += Number(part[1]) * UNIT_MS[part[2] as keyof typeof UNIT_MS];
  } while (PART.lastIndex < text.length);
  return ms;
}
