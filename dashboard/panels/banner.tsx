import type { Tone } from "../fates.js";
import { counted, moment, sum, withLocalTimes } from "../format.js";
import { Badge } from "../parts.js";
import type { DashboardState } from "../state.js";
import type { Verdict } from "../verdict.js";

const TICK = "M6.5 12.5l3.6 3.6 7.4-8";
const EXCLAMATION = "M12 6v7.5M12 17.5v.01";
const MARKS: Record<Tone, string> = {
  good: TICK,
  rescue: TICK,
  backup: TICK,
  warn: EXCLAMATION,
  bad: EXCLAMATION,
  quiet: "M7 12h.01M12 12h.01M17 12h.01",
};

export function Banner({ verdict: { tone, headline, detail } }: { verdict: Verdict }) {
  return (
    <div class={`banner ${tone}`}>
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d={MARKS[tone]} />
      </svg>
      <div>
        <h1 aria-live="polite">{headline}</h1>
        <p>{detail}</p>
      </div>
    </div>
  );
}

export function Alerts({ state: { alerts, alertCount } }: { state: DashboardState }) {
  if (alerts.length === 0) return null;
  return (
    <ul class="card alerts" aria-label="Open alerts">
      {alerts.map(({ severity, message, since }) => (
        <li key={message}>
          <Badge tone={severity === "critical" ? "bad" : "warn"}>
            {severity === "critical" ? "Critical" : "Warning"}
          </Badge>
          <bdi>{withLocalTimes(message)}</bdi>
          <span class="muted">since {moment(since)}</span>
        </li>
      ))}
      {alertCount > alerts.length && <li class="muted">and {counted(alertCount - alerts.length, "more alert")}</li>}
    </ul>
  );
}

/** What this page cannot vouch for. */
export function Gaps({ state: { isAlone, gateways } }: { state: DashboardState }) {
  const unlogged = sum(gateways.map(({ unlogged }) => unlogged));
  const gaps = [
    isAlone && "The store is not answering, so these figures are only this gateway's, since it started.",
    gateways.some(({ isLogBehind }) => isLogBehind) && "The call log cannot be written, so it lacks the latest calls.",
    unlogged > 0 && `${counted(unlogged, "call")} could not be logged.`,
  ].filter(Boolean);
  return gaps.length > 0 ? <p class="card muted">{gaps.join(" ")}</p> : null;
}
