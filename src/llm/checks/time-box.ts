import type { Context, Script } from "node:vm";
import { ON_WORKERS } from "../../util/runtime.js";

let box: { readonly script: Script; readonly context: Context } | undefined;

/** Runs code that never yields, and throws if it takes longer than this. Workers has a limit of its own. */
export function inTimeBox<Result>(timeoutMs: number, run: () => Result): Result {
  const vm = ON_WORKERS ? undefined : globalThis.process?.getBuiltinModule?.("node:vm");
  if (!vm) return run();
  box ??= { script: new vm.Script("run()"), context: vm.createContext({}) };
  box.context.run = run;
  try {
    return box.script.runInContext(box.context, { timeout: timeoutMs });
  } finally {
    box.context.run = undefined;
  }
}
