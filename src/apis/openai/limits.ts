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

export function limitsIn(headers: HeaderMap): LimitReading[] {
  const organisation = readLimit(headers, TOKENS, resetMs);
  const project = readLimit(headers, PROJECT_TOKENS, resetMs);
  const tokens = project && (!organisation || project.remaining < organisation.remaining) ? project : organisation;
  return [readLimit(headers, REQUESTS, resetMs), tokens].filter((reading) => reading !== undefined);
}
