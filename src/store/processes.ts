let ownPidSpace: string | undefined;

/** Names the place where this process's id has its meaning. Containers can share a folder without sharing ids. */
export function pidSpace(): string {
  if (ownPidSpace !== undefined) return ownPidSpace;
  ownPidSpace = process.getBuiltinModule("node:os").hostname();
  try {
    if (process.platform === "linux")
      ownPidSpace += process.getBuiltinModule("node:fs").readlinkSync("/proc/self/ns/pid");
  } catch {
    // With no way to tell whose ids are ours, no other process's is taken for one.
    ownPidSpace = crypto.randomUUID();
  }
  return ownPidSpace;
}

/** For an id in our own `pidSpace`. */
export function isGone(pid: number): boolean {
  try {
    // Signal 0 is not sent: it only asks.
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
