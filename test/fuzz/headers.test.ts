import { expect, test } from "vitest";
import { sdkHints } from "../../src/apis/headers.js";
import { judgeError } from "../../src/apis/index.js";
import { takeControls } from "../../src/llm/controls.js";
import { fuzz } from "./fuzz.js";
import { requestHeaders, responseHeaders } from "./headers.js";
import { SAMPLES } from "./samples.js";

const DAY_MS = 86_400_000;
const within = (least, most) => (number) => number >= least && number <= most;

test("a wait that headers ask for is between none and a day", () =>
  fuzz(
    300,
    { headers: responseHeaders },
    ({ headers }, met) => {
      const { retryAfterMs = 0 } = judgeError(429, headers, "");
      expect(retryAfterMs).toSatisfy(within(0, DAY_MS));
      if (retryAfterMs > 0) met("a wait");
    },
    { "a wait": 0.1 },
  ));

test("a limit that headers report is one that a bucket can have", () =>
  fuzz(
    300,
    { headers: responseHeaders },
    ({ headers }, met) => {
      const limits = SAMPLES.flatMap(({ api }) => api.vendor.limitsIn(headers));
      if (limits.length > 0) met("a limit");
      for (const { limit, remaining } of limits) {
        expect(limit).toSatisfy(within(1, Number.MAX_VALUE));
        expect(remaining).toSatisfy(within(0, limit));
      }
    },
    { "a limit": 0.1 },
  ));

test("a caller's headers give usable settings, and no control header is left to forward", () =>
  fuzz(
    300,
    { headers: requestHeaders },
    ({ headers }, met) => {
      const left = { ...headers };
      const { tenant, priority, timeoutMs = 1 } = takeControls(left);
      expect(Object.keys(left)).toEqual(Object.keys(headers).filter((name) => !name.startsWith("x-stormjib-")));
      expect(tenant.length).toSatisfy(within(1, 256));
      expect(priority).toSatisfy(Number.isSafeInteger);
      expect(Math.min(timeoutMs, sdkHints(left).timeoutMs)).toBeGreaterThan(0);
      if (tenant === headers["x-stormjib-tenant"]) met("a tenant");
      if (priority !== 0) met("a priority");
      if (timeoutMs !== 1) met("a timeout");
    },
    { "a tenant": 0.1, "a priority": 0.03, "a timeout": 0.03 },
  ));
