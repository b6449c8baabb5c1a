import { useState } from "preact/hooks";
import { FATES } from "../fates.js";
import { clock, duration, fineUsd, words } from "../format.js";
import { Badge, Card, Choice, Name } from "../parts.js";
import type { CallFilter, CallView, DashboardState } from "../state.js";
import { CallDetails } from "./call-details.js";

const FILTERS: readonly CallFilter[] = ["all", "rescued", "unanswered"];
const EMPTY: Record<CallFilter, string> = {
  all: "Calls are listed here as they end.",
  rescued: "No call has been rescued by a retry or a backup.",
  unanswered: "No call has failed, been refused or been abandoned.",
};

export function RecentCalls({ calls }: { calls: DashboardState["calls"] }) {
  const [filter, setFilter] = useState<CallFilter>("all");
  return (
    <Card
      title="Recent calls"
      aside={<Choice label="Calls to list" values={FILTERS} chosen={filter} onChoose={setFilter} />}
    >
      {calls[filter].length > 0 ? (
        <CallList key={filter} latest={calls[filter]} />
      ) : (
        <p class="empty">{EMPTY[filter]}</p>
      )}
    </Card>
  );
}

/** It holds still while a call is open, pointed at or reached by keyboard, so that no row leaves from under its reader. */
function CallList({ latest }: { latest: readonly CallView[] }) {
  const [openId, setOpenId] = useState<string | undefined>(undefined);
  const [isPointedAt, setPointedAt] = useState(false);
  const [hasKeyboard, setHasKeyboard] = useState(false);
  const [shown] = useState({ calls: latest });
  const isHeld = openId !== undefined || isPointedAt || hasKeyboard;
  if (!isHeld) shown.calls = latest;

  return (
    <>
      <div class="call call-headings" aria-hidden="true">
        <span>Started</span>
        <span>Outcome</span>
        <span>Tenant</span>
        <span>Target</span>
        <span>Cause</span>
        <span class="number">Attempts</span>
        <span class="number">Took</span>
        <span class="number">Cost</span>
      </div>
      <ul
        class="calls"
        onPointerEnter={() => setPointedAt(true)}
        onPointerLeave={() => setPointedAt(false)}
        onFocusIn={({ target }) => setHasKeyboard((target as Element).matches(":focus-visible"))}
        onFocusOut={() => setHasKeyboard(false)}
        onKeyDown={({ key }) => key === "Escape" && setOpenId(undefined)}
      >
        {shown.calls.map((call) => (
          <li key={call.id}>
            <CallRow
              call={call}
              isOpen={call.id === openId}
              onToggle={() => setOpenId(call.id === openId ? undefined : call.id)}
            />
            {call.id === openId && <CallDetails call={call} />}
          </li>
        ))}
      </ul>
      <p class="note">{isHeld ? "Paused while you read." : "Open a call to see its attempts and waits."}</p>
    </>
  );
}

function CallRow({ call, isOpen, onToggle }: { call: CallView; isOpen: boolean; onToggle(): void }) {
  const { startedAt, fate, cause, tenant, target, attemptCount, durationMs } = call;
  return (
    <button type="button" class="call" aria-expanded={isOpen} onClick={onToggle}>
      <span class="time">{clock(startedAt)}</span>
      <Badge tone={FATES[fate].tone}>{FATES[fate].label}</Badge>
      <Name text={tenant} />
      <Name text={target} />
      <span class="name muted">{cause && words(cause)}</span>
      <span class="number">
        {attemptCount}
        <span class="unit"> {attemptCount === 1 ? "attempt" : "attempts"}</span>
      </span>
      <span class="number">{duration(durationMs)}</span>
      <span class="number">{costOf(call)}</span>
    </button>
  );
}

function costOf({ costUsd, estimated }: CallView): string {
  if (costUsd === null) return "unpriced";
  const text = fineUsd(costUsd);
  return estimated && !text.startsWith("<") ? `≈${text}` : text;
}
