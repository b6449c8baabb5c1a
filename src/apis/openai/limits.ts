import { parseDuration } from "../../config/duration.js";
import type { LimitReading, Unit } from "../../core/pacing/load.js";
import type { HeaderMap } from "../failure.js";
import { type LimitHeaders, readLimit } from "../limit-headers.js";

function named(unit: Unit, name: string): LimitHeaders {
  return {
    unit,
    limit: `x-ratelimit-limit-${name}`,
    remaining: `x-ratelimit-remaining-${name}`,
    reset: `x-ratelimit-reset-${name}`,
  };
}

const REQUESTS = named("requests", "requests");
const TOKENS = named("tokens", "tokens");
const PROJECT_TOKENS = named("tokens", "project-tokens");

/** A Go duration, or from Azure a number of seconds. */
const resetMs = (value: string) => (/^[\d.]+$/.test(value) ? Number(value) * 1000 : parseDuration(value));

const DAY_MS = 86_400_000;
/** Cerebras names the window in each header. The shortest is the one that a burst meets. */
const windowed = (unit: Unit) =>
  Object.entries({ minute: 60_000, hour: 3_600_000, day: DAY_MS }).map(([window, windowMs]) => ({
    names: named(unit, `${unit}-${window}`),
    windowMs,
  }));
const WINDOWED_REQUESTS = windowed("requests");
const WINDOWED_TOKENS = windowed("tokens");

function readWindowed(headers: HeaderMap, limits: ReturnType<typeof windowed>): LimitReading | undefined {
  for (const { names, windowMs } of limits) {
    const reading = readLimit(headers, names, resetMs);
    if (reading) return { ...reading, windowMs };
  }
  return undefined;
}

/** Groq counts requests by the day under OpenAI's names, which shows only in how slowly they come back. */
function readRequests(headers: HeaderMap): LimitReading | undefined {
  const reading = readLimit(headers, REQUESTS, resetMs);
  const reset = headers[REQUESTS.reset];
  if (!reading || !reset || reset.endsWith("ms")) return reading;
  const days = ((parseDuration(reset) ?? 0) * reading.limit) / (reading.limit - reading.remaining) / DAY_MS;
  return Math.abs(days - 1) < 0.2 ? { ...reading, windowMs: DAY_MS } : reading;
}

export function limitsIn(headers: HeaderMap): LimitReading[] {
  const organisation = readLimit(headers, TOKENS, resetMs);
  const project = readLimit(headers, PROJECT_TOKENS, resetMs);
  const tokens = project && (!organisation || project.remaining < organisation.remaining) ? project : organisation;
  return [
    readRequests(headers) ?? readWindowed(headers, WINDOWED_REQUESTS),
    tokens ?? readWindowed(headers, WINDOWED_TOKENS),
  ].filter((reading) => reading !== undefined);
}
