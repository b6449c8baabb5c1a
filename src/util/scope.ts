import type { Abortable } from "./abort.js";
import { ON_WORKERS } from "./runtime.js";
import { OpenRequest } from "./workers/open-request.js";

/** An asynchronous context, to be re-entered later. On Workers that takes a moment, so `fn` runs after this returns. */
export interface Scope {
  runInAsyncScope<This, Args extends unknown[]>(
    fn: (this: This, ...args: Args) => void,
    self: This,
    ...args: Args
  ): void;
}

const AsyncResource = ON_WORKERS
  ? undefined
  : globalThis.process?.getBuiltinModule?.("node:async_hooks")?.AsyncResource;
const noScope: Scope = { runInAsyncScope: (fn, self, ...args) => fn.apply(self, args) };
const CANCELLED = "The request that made this call has ended.";

/** On Workers, the scope of the call whose code is running. */
let running = noScope;

/** A queued call is started by whichever call frees a slot, and must not inherit that call's `AsyncLocalStorage`. */
export function currentScope(): Scope {
  return AsyncResource ? new AsyncResource("stormjib") : running;
}

/**
 * For a door on Workers. The call that `start` makes has the present request as its scope, and is aborted if the
 * runtime cancels that. The door closes the request when the call ends.
 */
export function startInRequest(start: (request: OpenRequest) => Abortable): void {
  let call: Abortable | undefined;
  const request = new OpenRequest(() => call?.abort(new DOMException(CANCELLED, "AbortError")));
  const scope: Scope = {
    runInAsyncScope: (fn, self, ...args) => request.run(() => within(scope, () => fn.apply(self, args))),
  };
  try {
    call = within(scope, () => start(request));
  } catch (error) {
    request.close();
    throw error;
  }
}

/** For a door that gives a promise, which the call that `start` makes resolves as it ends. */
export function promiseOfCall<Value>(start: (resolve: (value: Value) => void) => Abortable): Promise<Value> {
  if (!ON_WORKERS) return new Promise(start);
  return new Promise((resolve) =>
    startInRequest((request) =>
      start((value) => {
        resolve(value);
        request.close();
      }),
    ),
  );
}

/** Work that others may be waiting for, which on Workers must not be cut off when the present response ends. */
export function toCompletion<Value>(work: Promise<Value>): Promise<Value> {
  if (!ON_WORKERS) return work;
  const request = new OpenRequest().outliveResponse();
  return work.finally(() => request.close());
}

/** Gives a function that aborts `controller`, which on Workers only the request that made it may do. */
export function aborterOf(controller: AbortController): (reason?: unknown) => void {
  if (!ON_WORKERS) return (reason) => controller.abort(reason);
  let abort!: (box: [reason: unknown]) => void;
  void new Promise<[unknown]>((resolve) => (abort = resolve)).then(([reason]) => controller.abort(reason));
  return (reason) => abort([reason]);
}

function within<Result>(scope: Scope, step: () => Result): Result {
  const outer = running;
  running = scope;
  try {
    return step();
  } finally {
    running = outer;
  }
}
