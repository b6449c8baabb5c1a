import { isGone, pidSpace } from "../processes.js";

/** Says until when an owner counts as alive. */
export interface Lease {
  /** Epoch milliseconds. */
  readonly until: number;
  readonly pid: number;
  /** The host and namespace of `pid`. */
  readonly pidSpace: string;
}

export function leaseFor(ms: number): Lease {
  return { until: Date.now() + ms, pid: process.pid, pidSpace: pidSpace() };
}

export function hasExpired(lease: Lease): boolean {
  return lease.until <= Date.now() || (lease.pidSpace === pidSpace() && isGone(lease.pid));
}
