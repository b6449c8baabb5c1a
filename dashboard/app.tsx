import { useEffect } from "preact/hooks";
import { RecentCalls } from "./calls/recent-calls.js";
import { CallsChart, LatencyChart, SpendChart } from "./charts/charts.js";
import { clock, counted } from "./format.js";
import { Alerts, Banner, Gaps } from "./panels/banner.js";
import { Causes } from "./panels/causes.js";
import { Figures } from "./panels/figures.js";
import { FirstCall } from "./panels/first-call.js";
import { Caches, Routes } from "./panels/routes.js";
import { Budgets, Spenders } from "./panels/spend.js";
import { Targets } from "./panels/targets.js";
import { Choice } from "./parts.js";
import type { DashboardState } from "./state.js";
import { type Address, goTo, RANGES, useAddress } from "./use-address.js";
import { type Feed, gatewayUrl, useFeed } from "./use-feed.js";
import { type Verdict, verdictOf } from "./verdict.js";

const LINKS = {
  connecting: ["quiet", "Connecting"],
  live: ["good", "Live"],
  lost: ["bad", "Offline"],
  locked: ["bad", "Locked"],
} as const;

const isUnused = ({ hasCalls, targets, gateways, spend }: DashboardState) =>
  !hasCalls &&
  targets.length === 0 &&
  gateways.every(({ open }) => open === 0) &&
  spend?.spentUsd === 0 &&
  spend.budgets.every(({ spentUsd }) => spentUsd === 0);

export function App() {
  const { range, search } = useAddress();
  const feed = useFeed<DashboardState>(`state/${range}`);
  const { data: state, link } = feed;
  const gateways = state?.gateways.map(({ name }) => name) ?? [];
  const verdict = verdictOfFeed(feed);
  useEffect(() => {
    document.title = `${verdict.headline} · Stormjib`;
  }, [verdict.headline]);

  return (
    <>
      <header class="masthead">
        <img src={`${gatewayUrl()}/dashboard/icon.svg`} alt="" width="28" height="28" />
        <span class="brand">Stormjib</span>
        <span class={`link ${LINKS[link][0]}`} title={gateways.join(", ")}>
          {LINKS[link][1]}
          {gateways.length > 1 && `, ${counted(gateways.length, "gateway")}`}
        </span>
        <Choice label="Time range" values={RANGES} chosen={range} onChoose={(range) => goTo({ range })} />
      </header>
      <main>
        <Banner verdict={verdict} />
        {state && (
          <div class={link === "live" ? "board" : "board stale"}>
            <Board state={state} search={search} />
          </div>
        )}
      </main>
    </>
  );
}

function Board({ state, search }: { state: DashboardState } & Pick<Address, "search">) {
  const money = (
    <div class="thirds">
      <Budgets state={state} />
      <Spenders spend={state.spend} />
    </div>
  );
  if (isUnused(state) && !search.id) {
    return (
      <>
        <Alerts state={state} />
        <FirstCall state={state} />
        {money}
      </>
    );
  }
  return (
    <>
      <Gaps state={state} />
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
      <div class="thirds wide-first">
        <Routes state={state} />
        <Caches total={state.period.total} />
      </div>
      {money}
      <RecentCalls search={search} />
    </>
  );
}

function verdictOfFeed({ data: state, link }: Feed<DashboardState>): Verdict {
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
