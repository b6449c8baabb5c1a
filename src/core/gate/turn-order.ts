/** Where something that waits stands in line. Neither may change while it waits. */
export interface Turn {
  readonly priority: number;
  /** From `nextArrival`. */
  readonly arrival: number;
}

let arrivals = 0;

export const nextArrival = (): number => arrivals++;

/** Whose turn it is: the higher priority's, and then the earlier arrival's. */
export function precedes(a: Turn, b: Turn): boolean {
  return a.priority === b.priority ? a.arrival < b.arrival : a.priority > b.priority;
}
