import { counted, duration, percent, usd } from "../format.js";
import { Bar, Card, Name, Ranking } from "../parts.js";
import { budgetTone } from "../spending.js";
import type { BudgetView, DashboardState, Spender, SpendView } from "../state.js";

export const STORE_IS_DOWN = "The spend store is not answering.";

export function Budgets({ state: { spend, now } }: { state: DashboardState }) {
  const budgets = spend?.budgets ?? [];
  const isCut = spend && spend.budgetCount > budgets.length;
  return (
    <Card title="Budgets" aside={isCut && `${budgets.length} of ${spend.budgetCount}`}>
      {!spend && <p class="empty">{STORE_IS_DOWN}</p>}
      {spend?.budgetCount === 0 && (
        <p class="empty">
          No budget is in use. To cap spending, add <code>{"budgets: [{ usd: 100, per: day }]"}</code> to stormjib.yaml.
        </p>
      )}
      <ul class="ranking">
        {budgets.map((budget) => (
          <li key={`${budget.name} ${budget.tenant}`}>
            <Name text={budget.tenant ?? "Everyone"} />
            <span class="figure">
              {usd(budget.spentUsd)} <span class="muted">{percent(budget.share)}</span>
            </span>
            <Bar share={budget.share} tone={budgetTone(budget.share)} />
            <small class="muted">{terms(budget, now)}</small>
          </li>
        ))}
      </ul>
    </Card>
  );
}

const terms = ({ name, soft, resetsAt }: BudgetView, now: number) =>
  [name, soft && "soft", resetsAt && `resets in ${untilReset(resetsAt - now)}`].filter(Boolean).join(", ");

const DAY_MS = 86_400_000;
const untilReset = (ms: number) =>
  ms > 2 * DAY_MS ? counted(Math.round(ms / DAY_MS), "day") : duration(Math.max(0, ms));

export function Spenders({ spend }: { spend: SpendView | null }) {
  const empty = spend ? "Nothing has been spent today." : STORE_IS_DOWN;
  const rows = (spenders: readonly Spender[] = []) =>
    spenders.map(({ name, spentUsd }) => ({
      name,
      figure: usd(spentUsd),
      share: spentUsd / (spend?.spentUsd ?? 1),
      tone: "quiet" as const,
    }));
  return (
    <>
      <Card title="Spend by model" aside="today">
        <Ranking rows={rows(spend?.byModel)} empty={empty} />
        {spend && spend.failedUsd > 0 && <p class="note">{usd(spend.failedUsd)} of it went on attempts that failed.</p>}
        {spend && spend.unpriced > 0 && (
          <p class="note">
            Left out: {counted(spend.unpriced, "attempt")} with no known price. Add the model to <code>prices</code>.
          </p>
        )}
      </Card>
      <Card title="Spend by tenant" aside="today">
        <Ranking rows={rows(spend?.byTenant)} empty={empty} />
      </Card>
    </>
  );
}
