import { parseDuration } from "../config/duration.js";
import type { HeaderMap } from "./failure.js";

const NUMBER = /^\s*\d+(?:\.\d+)?\s*$/;

/** The wait that `retry-after-ms` or `retry-after` (seconds, or an HTTP date) asks for. */
export function waitHintMs(headers: HeaderMap): number | undefined {
  const ms = headers["retry-after-ms"];
  if (ms !== undefined && NUMBER.test(ms)) return Number(ms);
  const after = headers["retry-after"];
  if (after === undefined) return undefined;
  if (NUMBER.test(after)) return Number(after) * 1000;
  if (!/[a-z]{3}/i.test(after)) return undefined;
  // The one HTTP date form without a zone is in GMT too. The server's own clock is the one to measure it by.
  const until = Date.parse(/GMT|UTC/.test(after) ? after : `${after} GMT`);
  const waitMs = until - (Date.parse(headers.date ?? "") || Date.now());
  return waitMs > 0 ? waitMs : undefined;
}

/** The wait in "Please try again in 6.57s" or "Please retry after 6 seconds". */
export function waitInMessageMs(message: string): number | undefined {
  const wait = /(?:try again|retry) (?:in|after) ((?:\d+(?:\.\d+)?(?:ms|s|m|h))+\b|\d+ s(?=econd))/i.exec(message)?.[1];
  return wait === undefined ? undefined : parseDuration(wait);
}
