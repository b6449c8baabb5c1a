/** One listener serves every store, however many a process opens. */
const callbacks = new Set<() => void>();

function runCallbacks(): void {
  for (const callback of callbacks) callback();
}

/** Runs `callback` if the process ends before `cancelAtExit(duty)`. */
export function atExit(callback: () => void): void {
  // Ahead of lmdb's own listener, which closes its files.
  if (callbacks.size === 0) process.prependListener("exit", runCallbacks);
  callbacks.add(callback);
}

export function cancelAtExit(callback: () => void): void {
  if (callbacks.delete(callback) && callbacks.size === 0) process.off("exit", runCallbacks);
}
