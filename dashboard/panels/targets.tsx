import type { Tone } from "../fates.js";
import { clock, compact, count, counted, duration, percent, sum } from "../format.js";
import { Badge, Card, Name } from "../parts.js";
import type { AttemptCounts, DashboardState, TargetView } from "../state.js";
import { isSick, symptomOf } from "../verdict.js";

const CONDITIONS: Record<TargetView["condition"], [label: string, tone: Tone]> = {
  unusable: ["Unusable", "bad"],
  down: ["Down", "bad"],
  silent: ["Not answering", "bad"],
  slow: ["Slow", "warn"],
  refusing: ["Refusing", "bad"],
  rejected: ["Bad answers", "bad"],
  paused: ["Paused", "warn"],
  pending: ["No answer yet", "quiet"],
  unknown: ["No such model", "quiet"],
  degraded: ["Degraded", "warn"],
  throttled: ["Throttled", "warn"],
  healthy: ["Healthy", "good"],
  idle: ["Idle", "quiet"],
};
const UNITS = { requests: "requests", tokens: "tokens", inputTokens: "input tokens", outputTokens: "output tokens" };
const SOURCES = { set: "configured", headers: "reported", search: "estimated" };

export function Targets({ state }: { state: DashboardState }) {
  const { targets, targetCount } = state;
  const aside = targetCount > targets.length ? `the sickest ${targets.length} of ${targetCount}` : "sickest first";
  return (
    <Card title="Targets" aside={aside}>
      {targets.length === 0 && <p class="empty">No call has reached a target. Recent calls, below, say why.</p>}
      <ul class="targets">
        {targets.map((target) => (
          <Target key={target.name} target={target} state={state} />
        ))}
      </ul>
    </Card>
  );
}

function Target({ target, state }: { target: TargetView; state: DashboardState }) {
  const { name, condition, running, queued, overdue, limits, p95Ms, steps } = target;
  const [label, tone] = CONDITIONS[condition];
  const symptom = isSick(target) && symptomOf(target);
  const attempts = sum(steps.flat());
  const shareOf = (column: 1 | 2) => sum(steps.map((step) => step[column])) / Math.max(1, attempts);
  const { from, stepMs } = state.period;
  return (
    <li>
      <div class="target-head">
        <Name text={name} />
        <Badge tone={tone}>{symptom ? `${label}: ${symptom}` : label}</Badge>
        <span class="muted">
          {count(running)} running{overdue > 0 && <b>, {count(overdue)} overdue</b>}
          {queued > 0 && <b>, {count(queued)} waiting</b>}
        </span>
      </div>
      <div class="strip" aria-hidden="true">
        {steps.map((step, index) => (
          <i key={from + index * stepMs} class={toneOf(step)} title={describe(step, from + index * stepMs)} />
        ))}
      </div>
      <p class="facts">
        <span>{counted(attempts, "attempt")} ended</span>
        {attempts > 0 && <span>{percent(shareOf(1))} failed</span>}
        {shareOf(2) > 0 && <span>{percent(shareOf(2))} throttled</span>}
        {p95Ms !== null && (
          <span title={`To first content, over the last ${duration(state.statsWindowMs)}`}>p95 {duration(p95Ms)}</span>
        )}
        {limits.map(({ unit, perMinute, source }) => (
          <span key={unit + source}>
            limit {compact(perMinute)} {UNITS[unit]}/min ({SOURCES[source]})
          </span>
        ))}
      </p>
    </li>
  );
}

function toneOf([ok, failed, throttled]: AttemptCounts): Tone | undefined {
  const attempts = ok + failed + throttled;
  if (attempts === 0) return undefined;
  if (failed > 0.6 * attempts) return "bad";
  return failed + throttled > 0.05 * attempts ? "warn" : "good";
}

const describe = ([ok, failed, throttled]: AttemptCounts, time: number) =>
  `${clock(time)}: ${count(ok)} answered, ${count(failed)} failed, ${count(throttled)} throttled`;
