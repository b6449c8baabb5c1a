/** An asynchronous context, to be re-entered later. */
export interface Scope {
  runInAsyncScope<This, Args extends unknown[]>(
    fn: (this: This, ...args: Args) => void,
    self: This,
    ...args: Args
  ): void;
}

const AsyncResource = globalThis.process?.getBuiltinModule?.("node:async_hooks")?.AsyncResource;
const noScope: Scope = { runInAsyncScope: (fn, self, ...args) => fn.apply(self, args) };

/** A queued call is started by whichever call frees a slot, and must not inherit that call's `AsyncLocalStorage`. */
export function currentScope(): Scope {
  return AsyncResource ? new AsyncResource("stormjib") : noScope;
}
