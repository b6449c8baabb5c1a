import { rescued, type Tone } from "../fates.js";
import { count, words } from "../format.js";
import { Card, Ranking } from "../parts.js";
import type { Cause, Period } from "../state.js";

export function Causes({ period: { total, rescuedFrom, lostTo } }: { period: Period }) {
  // One scale for both lists, so that a few losses do not look as large as many rescues.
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
      <h3>Failed or refused</h3>
      <Ranking rows={rows(lostTo, "bad")} empty="None in this range." />
    </Card>
  );
}
