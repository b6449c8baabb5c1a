/** An owner's claim to be alive. */
export interface Lease {
  /** Epoch milliseconds. */
  readonly until: number;
  readonly pid: number;
  /** Where `pid` has its meaning. Containers can share a folder without sharing process ids. */
  readonly pidSpace: string;
}

let ownPidSpace: string | undefined;

function pidSpace(): string {
  if (ownPidSpace !== undefined) return ownPidSpace;
  ownPidSpace = process.getBuiltinModule("node:os").hostname();
  try {
    if (process.platform === "linux")
      ownPidSpace += process.getBuiltinModule("node:fs").readlinkSync("/proc/self/ns/pid");
  } catch {
    // With no way to tell whose ids are ours, only time ends a lease.
    ownPidSpace = crypto.randomUUID();
  }
  return ownPidSpace;
}

export function leaseFor(ms: number): Lease {
  return { until: Date.now() + ms, pid: process.pid, pidSpace: pidSpace() };
}

export function hasLapsed(lease: Lease): boolean {
  return lease.until <= Date.now() || (lease.pidSpace === pidSpace() && isGone(lease.pid));
}

function isGone(pid: number): boolean {
  try {
    // Signal 0 is not sent: it only asks.
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
