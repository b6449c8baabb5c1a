import { rescued, type Tone } from "../fates.js";
import { count, words } from "../format.js";
import { Card, Ranking } from "../parts.js";
import type { Cause, Period } from "../state.js";

export function Causes({ period: { total, rescuedFrom, failedFrom, refusedFor } }: { period: Period }) {
  // One scale for all the lists, so that a few losses do not look as large as many rescues.
  const troubled = rescued(total) + total.failed + total.refused;
  const rows = (causes: readonly Cause[], tone: Tone) =>
    causes.map(({ reason, calls }) => ({
      name: words(reason),
      figure: count(calls),
      share: calls / troubled,
      tone,
    }));
  return (
    <Card title="Rescued from" aside="calls">
      <Ranking rows={rows(rescuedFrom, "rescue")} empty="Calls saved by a retry or a backup are counted here." />
      <h3>Failed from</h3>
      <Ranking rows={rows(failedFrom, "bad")} empty="None in this range." />
      <h3>Refused for</h3>
      <Ranking rows={rows(refusedFor, "warn")} empty="None in this range." />
    </Card>
  );
}
