import type { Refusal } from "./outcome.js";
import type { Target } from "./target.js";
import type { Ticket } from "./ticket.js";

/** How long a call is prepared to wait, as points in time. */
export interface Horizon {
  readonly now: number;
  /** For a preferred target, while a lesser one could serve. */
  readonly switchAt: number;
  /** For a target that is down. */
  readonly patienceEndsAt: number;
  /** For anything at all. */
  readonly waitUntil: number;
  /** How many other targets the calls in a queue may also be waiting for. */
  readonly peers: number;
}

/** While the call is backing off from this target, when that ends. */
export function backoffEnd({ notBefore }: Ticket, now: number): number | undefined {
  return notBefore !== undefined && notBefore > now ? notBefore : undefined;
}

export function canStart(ticket: Ticket, now: number): boolean {
  return backoffEnd(ticket, now) === undefined && ticket.target.gate.admits(ticket, now);
}

/** While the ticket is held up by a failure, its own or the target's, the earliest that this could end. */
export function stalledUntil(ticket: Ticket, now: number): number | undefined {
  const downUntil = ticket.target.gate.downUntil(ticket, now);
  const backoff = backoffEnd(ticket, now);
  return backoff === undefined ? downUntil : Math.max(backoff, downUntil ?? now);
}

/** Whether the call is only waiting its turn under a rate limit, whose pauses must each fit `maxWait` but do not add up. */
export function awaitsRation(
  { target, standing, retryCost, failures }: Ticket,
  maxAttempts: number,
  now: number,
): boolean {
  return standing !== "ruledOut" && retryCost === 0 && failures < maxAttempts && target.gate.isRationing(now);
}

/** Why the call cannot wait for this ticket's turn, if it cannot. */
export function refusal(ticket: Ticket, { now, patienceEndsAt, waitUntil, peers }: Horizon): Refusal | undefined {
  const { gate, breaker, limits } = ticket.target;
  const until = stalledUntil(ticket, now);
  if (until !== undefined) {
    const isOpen = gate.breaker.state !== "closed";
    const tooLong = until > Math.min(patienceEndsAt, waitUntil) || now >= patienceEndsAt;
    if (tooLong || (isOpen && breaker.whenOpen === "fail")) {
      return { kind: isOpen ? "circuit_open" : "paused", retryAfterMs: until - now };
    }
  }
  if (now >= waitUntil) return { kind: "deadline" };
  const turnAt = waitUntil === Infinity ? now : gate.turnAt(ticket, peers, now);
  if (turnAt > waitUntil) return { kind: "rate_limited", retryAfterMs: turnAt - now };
  return backoffEnd(ticket, now) === undefined && gate.queued >= limits.queue ? { kind: "queue_full" } : undefined;
}

/** Whether another of the call's targets could take over from this one. */
export function hasBackup(ticket: Ticket, tickets: readonly Ticket[], now: number): boolean {
  return tickets.some(
    (other) =>
      other !== ticket &&
      other.standing !== "ruledOut" &&
      other.target.gate.breaker.state === "closed" &&
      other.target.gate.benchedUntil <= now,
  );
}

/**
 * The tickets that a call should start on or wait for, best first: the best pool that can serve soon, or failing
 * that, every target that can serve at all.
 */
export function shortlist<T extends Target>(tickets: readonly Ticket<T>[], horizon: Horizon): readonly Ticket<T>[] {
  if (tickets.length === 1) return tickets[0]?.standing === "ruledOut" ? [] : tickets;
  const { now } = horizon;
  const remaining = tickets.filter((ticket) => ticket.standing !== "ruledOut");
  for (const ticket of remaining) ticket.hasBackup = hasBackup(ticket, tickets, now);
  const viable = narrow(remaining, (ticket) => canStart(ticket, now) || !refusal(ticket, horizon));
  const usable = narrow(viable, (ticket) => ticket.target.gate.benchedUntil <= now);
  const preferred = usable.filter((ticket) => ticket.standing === "preferred" && servesSoon(ticket, horizon));
  const rank = preferred[0]?.target.rank;
  return (rank === undefined ? usable : preferred.filter((ticket) => ticket.target.rank === rank)).sort(bestFirst);
}

/** Those that pass the test, or all of them when none does. */
function narrow<T>(items: T[], test: (item: T) => boolean): T[] {
  const passing = items.filter(test);
  return passing.length > 0 ? passing : items;
}

function servesSoon(ticket: Ticket, { now, switchAt, peers }: Horizon): boolean {
  if (canStart(ticket, now)) return true;
  if (now >= switchAt || ticket.target.gate.breaker.state !== "closed") return false;
  return Math.max(stalledUntil(ticket, now) ?? now, ticket.target.gate.turnAt(ticket, peers, now)) <= switchAt;
}

function bestFirst({ target: a, failures: aFailures }: Ticket, { target: b, failures: bFailures }: Ticket): number {
  return (
    aFailures - bFailures ||
    a.rank - b.rank ||
    a.gate.running - b.gate.running ||
    Math.sign(a.gate.startedAt - b.gate.startedAt) ||
    0
  );
}
