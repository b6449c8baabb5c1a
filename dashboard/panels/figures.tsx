import type { ComponentChildren } from "preact";
import { answered, concluded, rescued } from "../fates.js";
import { count, counted, duration, NOTHING, percent, usd } from "../format.js";
import { Name } from "../parts.js";
import { today, usdPerHour } from "../spending.js";
import type { DashboardState } from "../state.js";
import { isSick } from "../verdict.js";

const ALARMING_SHARE = 0.9;

/** One figure for each question: is it getting through, what is sick, what was rescued, what does it cost. */
export function Figures({ state }: { state: DashboardState }) {
  const { period, targets, targetCount, spend } = state;
  const { total } = period;
  const calls = concluded(total);
  const span = duration(period.stepMs * period.steps.length);
  const sick = targets.filter(isSick);
  const mayBeMore = sick.length === targets.length && targetCount > targets.length;
  const rate = usdPerHour(state);
  return (
    <div class="figures">
      <Figure
        label="Answered"
        when={span}
        value={calls > 0 ? percent(answered(total) / calls) : NOTHING}
        isAlarming={answered(total) < ALARMING_SHARE * calls}
      >
        {calls > 0 ? `${count(answered(total))} of ${counted(calls, "call")}` : "No calls"}
        {total.refused > 0 && `; ${count(total.refused)} refused`}
        {rescued(total) > 0 && `; ${percent(total.direct / calls)} first try`}
      </Figure>
      <Figure
        label="Sick targets"
        when="now"
        value={`${sick.length}${mayBeMore ? "+" : ""} of ${targetCount}`}
        isAlarming={sick.length > 0}
      >
        {sick[0] ? <Name text={sick[0].name} /> : "None in trouble"}
      </Figure>
      <Figure label="Rescued" when={span} value={count(rescued(total))}>
        {rescued(total) > 0 ? `${count(total.retried)} by retry, ${count(total.switched)} by a backup` : "None"}
      </Figure>
      <Figure label="Spent" when={today(spend)} value={spend ? usd(spend.spentUsd) : NOTHING}>
        {rate === undefined ? "Too soon to tell the rate" : `${usd(rate)} an hour at this rate`}
        {spend?.breakdown?.unpriced ? `; ${count(spend.breakdown.unpriced)} unpriced` : ""}
      </Figure>
    </div>
  );
}

interface FigureProps {
  readonly label: string;
  readonly when: string;
  readonly value: string;
  readonly isAlarming?: boolean;
  readonly children: ComponentChildren;
}

function Figure({ label, when, value, isAlarming, children }: FigureProps) {
  return (
    <section class="card" aria-label={label}>
      <header>
        <h2>{label}</h2>
        <span class="aside">{when}</span>
      </header>
      <strong class={isAlarming ? "bad" : undefined}>{value}</strong>
      <p class="muted">{children}</p>
    </section>
  );
}
