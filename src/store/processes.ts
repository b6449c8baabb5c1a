let ownPidSpace: string | undefined;

/** Identifies this process's host and pid namespace. Containers can share a folder without sharing ids. */
export function pidSpace(): string {
  if (ownPidSpace !== undefined) return ownPidSpace;
  ownPidSpace = process.getBuiltinModule("node:os").hostname();
  try {
    if (process.platform === "linux")
      ownPidSpace += process.getBuiltinModule("node:fs").readlinkSync("/proc/self/ns/pid");
  } catch {
    // The namespace is unknown, so no other process is assumed to share it.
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
