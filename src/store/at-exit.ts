/** One listener serves every store, however many a process opens. */
const duties = new Set<() => void>();

function runDuties(): void {
  for (const duty of duties) duty();
}

/** Runs `duty` if the process ends before `cancelAtExit(duty)`. */
export function atExit(duty: () => void): void {
  // Ahead of lmdb's own listener, which closes its files.
  if (duties.size === 0) process.prependListener("exit", runDuties);
  duties.add(duty);
}

export function cancelAtExit(duty: () => void): void {
  if (duties.delete(duty) && duties.size === 0) process.off("exit", runDuties);
}
