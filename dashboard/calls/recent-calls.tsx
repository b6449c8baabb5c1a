import { useEffect, useRef, useState } from "preact/hooks";
import { FATES } from "../fates.js";
import { costOf, duration, moment, words } from "../format.js";
import { Badge, Card, Choice, Name } from "../parts.js";
import type { CallPage, LoggedCall } from "../state.js";
import { type Address, currentAddress, goTo, hrefOf, queryOf } from "../use-address.js";
import { useFeed } from "../use-feed.js";
import { CallDetails } from "./call-details.js";
import { CallSearch } from "./call-search.js";

type Search = Pick<Address, "search">;

const SHORTCUTS = ["all", "rescued", "unanswered"];

export function RecentCalls({ search }: Search) {
  const query = queryOf(search);
  const choose = (outcome: string) =>
    goTo({ search: { ...search, id: "", before: "", outcome: outcome === "all" ? "" : outcome } });
  return (
    <Card
      title="Recent calls"
      aside={<Choice label="Calls to list" values={SHORTCUTS} chosen={search.outcome ?? "all"} onChoose={choose} />}
    >
      <Searched key={query} search={search} />
    </Card>
  );
}

/** The form is drawn once for each address, so that no poll disturbs what is being typed. */
function Searched({ search }: Search) {
  const [form] = useState(() => <CallSearch search={search} />);
  const place = useRef<HTMLDivElement>(null);
  const query = queryOf(search);
  const { data, problem } = useFeed<CallPage>(`calls?${query}`);
  const hasLoaded = data !== undefined;
  useEffect(() => {
    if (query && hasLoaded) place.current?.scrollIntoView({ block: "nearest" });
  }, [query, hasLoaded]);
  const none = search.id ? "The call log has no call with this id." : "No call matches.";
  return (
    <div ref={place}>
      {form}
      {problem && <p class="empty">{problem}</p>}
      {data?.calls.length === 0 && <p class="empty">{query ? none : "Calls are listed here as they end."}</p>}
      {data?.calls[0] && <CallList latest={data.calls} firstOpen={search.id && data.calls[0].id} />}
      {data?.next && (
        <a href={hrefOf({ ...currentAddress(), search: { ...search, before: data.next } })}>Older calls</a>
      )}
    </div>
  );
}

/** It holds still while a call is open, pointed at or reached by keyboard, so that no row leaves from under its reader. */
function CallList({ latest, firstOpen }: { latest: readonly LoggedCall[]; firstOpen: string | undefined }) {
  const [openId, setOpenId] = useState(firstOpen || undefined);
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

function CallRow({ call, isOpen, onToggle }: { call: LoggedCall; isOpen: boolean; onToggle(): void }) {
  const { startedAt, fate, cause, tenant, target, attemptCount, durationMs } = call;
  return (
    <button type="button" class="call" aria-expanded={isOpen} onClick={onToggle}>
      <span class="time">{moment(startedAt)}</span>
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
