import { count, counted, duration, percent, usd } from "../format.js";
import { Bar, Card, Name, Ranking } from "../parts.js";
import { budgetTone, today } from "../spending.js";
import type { BudgetView, DashboardState, Spender, SpendView } from "../state.js";

export const STORE_IS_DOWN = "The spend store is not answering.";

export function Budgets({ state: { spend, now } }: { state: DashboardState }) {
  const budgets = spend?.budgets ?? [];
  const isCut = spend && spend.budgetCount > budgets.length;
  return (
    <Card title="Budgets" aside={isCut && `${budgets.length} of ${count(spend.budgetCount)}`}>
      {!spend && <p class="empty">{STORE_IS_DOWN}</p>}
      {spend?.budgetCount === 0 && (
        <p class="empty">
          No budget is in use. To cap spending, add <code>{"budgets: [{ usd: 100, per: day }]"}</code> to stormjib.yaml.
        </p>
      )}
      <ul class="ranking">
        {budgets.map((budget) => (
          <li key={`${budget.name} ${budget.tenant}`}>
            <Name text={budget.tenant ?? (budget.scope === "each" ? "Each tenant" : "Everyone")} />
            <span class="figure">
              {usd(budget.spentUsd)} of {usd(budget.limitUsd)} <span class="muted">{percent(budget.share)}</span>
            </span>
            <Bar share={budget.share} tone={budgetTone(budget.share)} />
            <small>
              {budget.scope === "each" && !spend?.breakdown ? "Still counting who has used it" : standing(budget)}
            </small>
            <small class="muted">{terms(budget, now)}</small>
          </li>
        ))}
      </ul>
    </Card>
  );
}

const standing = ({ remainingUsd, reservedUsd, waiting }: BudgetView) =>
  `${usd(remainingUsd)} left, ${usd(reservedUsd)} reserved${waiting > 0 ? `, ${counted(waiting, "call")} waiting` : ""}`;

const terms = ({ name, soft, resetsAt }: BudgetView, now: number) =>
  [name, soft && "soft", resetsAt && `resets in ${untilReset(resetsAt - now)}`].filter(Boolean).join(", ");

const DAY_MS = 86_400_000;
const untilReset = (ms: number) =>
  ms > 2 * DAY_MS ? counted(Math.round(ms / DAY_MS), "day") : duration(Math.max(0, ms));

export function Spenders({ spend }: { spend: SpendView | null }) {
  const { byModel, byTenant, failedUsd = 0, unpriced = 0 } = spend?.breakdown ?? {};
  const empty = spend?.breakdown ? "Nothing has been spent today." : spend ? "Still counting." : STORE_IS_DOWN;
  const rows = (spenders: readonly Spender[] = []) =>
    spenders.map(({ name, spentUsd }) => ({
      name,
      figure: usd(spentUsd),
      share: spentUsd / (spend?.spentUsd ?? 1),
      tone: "quiet" as const,
    }));
  return (
    <>
      <Card title="Spend by model" aside={today(spend)}>
        <Ranking rows={rows(byModel)} empty={empty} />
        {failedUsd > 0 && <p class="note">{usd(failedUsd)} of it went on attempts that failed.</p>}
        {unpriced > 0 && (
          <p class="note">
            Left out: {counted(unpriced, "attempt")} with no known price. Add the model to <code>prices</code>.
          </p>
        )}
      </Card>
      <Card title="Spend by tenant" aside={today(spend)}>
        <Ranking rows={rows(byTenant)} empty={empty} />
      </Card>
    </>
  );
}
