import { expect, test } from "vitest";
import { alertSettings } from "../../config/defaults.js";
import { rateFindings } from "./rate-findings.js";
import { Tracker } from "./tracker.js";

test("a rate that hovers at its threshold, or dips briefly, makes one alert", () => {
  const tracker = new Tracker();
  const rates = [0.045, 0.06, 0.049, 0.051, 0.045, 0.01, 0.07, 0.01, 0.01, 0.01, 0.01];
  const changes = rates.map((errorRate, look) => {
    const findings = rateFindings({ count: 1000, errors: 1000 * errorRate, errorRate, p95Ms: 1 }, alertSettings());
    return tracker.update(findings, look * 10_000)[0]?.status ?? "";
  });
  expect(changes).toEqual(["", "firing", "", "", "", "", "", "", "", "resolved", ""]);
});
