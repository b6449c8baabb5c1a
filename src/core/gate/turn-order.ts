/** Where something that waits stands in line. None of it may change while it waits. */
export interface Turn {
  readonly priority: number;
  /** From `Rounds`, once the call has needed one. */
  readonly round?: number | undefined;
  /** From `nextArrival`. */
  readonly arrival: number;
}

const MOST_TENANTS = 1000;

let arrivals = 0;

export const nextArrival = (): number => arrivals++;

/** Whose turn it is: the higher priority's, then the earlier round's, and then the earlier arrival's. */
export function precedes(a: Turn, b: Turn): boolean {
  if (a.priority !== b.priority) return a.priority > b.priority;
  return a.round === b.round ? a.arrival < b.arrival : (a.round ?? 0) < (b.round ?? 0);
}

interface Tenant {
  /** Absent where all calls are one tenant's. */
  readonly tenant: string | undefined;
  round?: number | undefined;
}

/** Makes tenants take turns at one target: each has one call in a round, from the round that is being served. */
export class Rounds {
  #current = 0;
  readonly #latest = new Map<string, number>();

  /** The round that a call has, or would be given. */
  peek({ tenant, round }: Tenant): number | undefined {
    return round ?? (tenant === undefined ? undefined : Math.max(this.#current, (this.#latest.get(tenant) ?? -1) + 1));
  }

  assign(call: Tenant): void {
    if (call.tenant === undefined || call.round !== undefined) return;
    call.round = this.peek(call);
    if (this.#latest.size >= MOST_TENANTS) this.#latest.delete(this.#latest.keys().next().value as string);
    this.#latest.set(call.tenant, call.round ?? 0);
  }

  /** With nobody left waiting, no tenant is owed a turn or owes one. */
  serve(call: Tenant, othersWait: boolean): void {
    this.assign(call);
    this.#current = call.round ?? this.#current;
    if (!othersWait && this.#latest.size > 1) this.#latest.clear();
  }

  /** The call has not been served after all. */
  returned({ round = Infinity }: Tenant): void {
    this.#current = Math.min(this.#current, round);
  }
}
