import { useEffect } from "preact/hooks";
import { RecentCalls } from "./calls/recent-calls.js";
import { CallsChart, LatencyChart, SpendChart } from "./charts/charts.js";
import { clock } from "./format.js";
import { Alerts, Banner } from "./panels/banner.js";
import { Causes } from "./panels/causes.js";
import { Figures } from "./panels/figures.js";
import { FirstCall } from "./panels/first-call.js";
import { Budgets, Spenders } from "./panels/spend.js";
import { Targets } from "./panels/targets.js";
import { Choice } from "./parts.js";
import type { DashboardState } from "./state.js";
import { type Feed, gatewayUrl, useFeed } from "./use-feed.js";
import { RANGES, useRange } from "./use-range.js";
import { type Verdict, verdictOf } from "./verdict.js";

const LINKS = {
  connecting: ["quiet", "Connecting"],
  live: ["good", "Live"],
  lost: ["bad", "Offline"],
  locked: ["bad", "Locked"],
} as const;

const isUnused = ({ calls, targets }: DashboardState) => calls.all.length === 0 && targets.length === 0;

export function App() {
  const [range, chooseRange] = useRange();
  const feed = useFeed(range);
  const { state, link } = feed;
  const verdict = verdictOfFeed(feed);
  useEffect(() => {
    document.title = `${verdict.headline} · Stormjib`;
  }, [verdict.headline]);

  return (
    <>
      <header class="masthead">
        <img src={`${gatewayUrl()}/dashboard/icon.svg`} alt="" width="28" height="28" />
        <span class="brand">Stormjib</span>
        <span class={`link ${LINKS[link][0]}`}>{LINKS[link][1]}</span>
        <Choice label="Time range" values={RANGES} chosen={range} onChoose={chooseRange} />
      </header>
      <main>
        <Banner verdict={verdict} />
        {state && (
          <div class={link === "live" ? "board" : "board stale"}>
            <Board state={state} />
          </div>
        )}
      </main>
    </>
  );
}

function Board({ state }: { state: DashboardState }) {
  const money = (
    <div class="thirds">
      <Budgets state={state} />
      <Spenders spend={state.spend} />
    </div>
  );
  if (isUnused(state)) {
    return (
      <>
        <FirstCall routes={state.routes} />
        {money}
      </>
    );
  }
  return (
    <>
      <Figures state={state} />
      <Alerts state={state} />
      <div class="thirds">
        <CallsChart state={state} />
        <LatencyChart state={state} />
        <SpendChart state={state} />
      </div>
      <div class="thirds wide-first">
        <Targets state={state} />
        <Causes period={state.period} />
      </div>
      {money}
      <RecentCalls calls={state.calls} />
    </>
  );
}

function verdictOfFeed({ state, link }: Feed): Verdict {
  const age = state ? ` What is shown is from ${clock(state.now)}.` : "";
  if (link === "lost")
    return { tone: "bad", headline: "The gateway is not answering", detail: `This page keeps trying.${age}` };
  if (link === "locked")
    return { tone: "bad", headline: "The admin key was turned down", detail: `Reload the page to enter it.${age}` };
  if (!state) return { tone: "quiet", headline: "Connecting", detail: "Asking the gateway how things stand." };
  if (!isUnused(state)) return verdictOf(state);
  return {
    tone: "quiet",
    headline: "No calls yet",
    detail: `The gateway has been ready since ${clock(state.startedAt)}.`,
  };
}
