import { isGone, pidSpace } from "../processes.js";

/** An owner's claim to be alive. */
export interface Lease {
  /** Epoch milliseconds. */
  readonly until: number;
  readonly pid: number;
  /** Where `pid` has its meaning. */
  readonly pidSpace: string;
}

export function leaseFor(ms: number): Lease {
  return { until: Date.now() + ms, pid: process.pid, pidSpace: pidSpace() };
}

export function hasLapsed(lease: Lease): boolean {
  return lease.until <= Date.now() || (lease.pidSpace === pidSpace() && isGone(lease.pid));
}
