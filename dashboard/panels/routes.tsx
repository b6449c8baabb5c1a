import type { Tone } from "../fates.js";
import { count, counted, percent, usd } from "../format.js";
import { Badge, Card, Name, Ranking } from "../parts.js";
import type { DashboardState, RouteView, Tally } from "../state.js";

type Member = RouteView["targets"][number];

export function Routes({ state: { routes, routeCount } }: { state: DashboardState }) {
  return (
    <Card title="Routes" aside={routeCount > routes.length ? `${routes.length} of ${routeCount}` : "and their backups"}>
      {routeCount === 0 && (
        <p class="empty">
          No call has a backup. To give a model one, add it to <code>routes</code> in stormjib.yaml.
        </p>
      )}
      <ul class="targets">
        {routes.map((route) => (
          <Route key={route.name} route={route} />
        ))}
      </ul>
    </Card>
  );
}

function Route({ route: { name, targets } }: { route: RouteView }) {
  const [label, tone] = readinessOf(targets);
  return (
    <li>
      <div class="target-head">
        <Name text={name} />
        <Badge tone={tone}>{label}</Badge>
      </div>
      <ol class="members">
        {targets.map((target, at) => (
          <li key={target.name}>
            <bdi>{target.name}</bdi> <span class="muted">{describe(target, at === 0)}</span>
          </li>
        ))}
      </ol>
    </li>
  );
}

function readinessOf(targets: readonly Member[]): [string, Tone] {
  const [first, ...backups] = targets.filter(({ isEnabled }) => isEnabled);
  if (!first) return ["Every target is disabled", "bad"];
  if (backups.length === 0) return ["No backup", "quiet"];
  if (backups.every(({ obstacle }) => obstacle)) return ["No backup can carry its traffic", "bad"];
  if (backups.some(({ obstacle }) => obstacle)) return ["A backup cannot carry its traffic", "warn"];
  return targets.some(({ checked }) => checked > 0) ? ["Backups can carry it", "good"] : ["Not checked yet", "quiet"];
}

function describe({ isEnabled, isBackup, checked, blocked, obstacle }: Member, isFirst: boolean): string {
  if (!isEnabled) return "is disabled";
  const sample = `${counted(checked, "call")} checked`;
  if (obstacle)
    return `could not take ${count(blocked)} of ${sample}: ${obstacle.reason.replace(/\.$/, "")}. ${obstacle.remedy}`;
  if (isFirst || checked === 0) return isBackup ? "is a backup" : "is a first choice";
  return `could take ${count(checked - blocked)} of ${sample}`;
}

export function Caches({ total: { cacheHits, cacheMisses, savedUsd, inputTokens, cachedTokens } }: { total: Tally }) {
  const row = (name: string, part: number, whole: number) =>
    whole > 0 ? [{ name, figure: percent(part / whole), share: part / whole, tone: "good" as const }] : [];
  const lookups = cacheHits + cacheMisses;
  return (
    <Card title="Caches" aside="in this range">
      <Ranking
        rows={row(`${counted(cacheHits, "hit")} in ${counted(lookups, "call")}`, cacheHits, lookups)}
        empty="No call has used the response cache."
      />
      {lookups > 0 && <p class="note">The response cache saved {usd(savedUsd)}.</p>}
      <h3>Prompts</h3>
      <Ranking rows={row("Read from providers' caches", cachedTokens, inputTokens)} empty="None in this range." />
    </Card>
  );
}
