import type { RootDatabase } from "lmdb";

/** Flushing back to back would compete with commits for the disk. */
const PAUSE_MS = 10;

/** Parts of lmdb that its types leave out. */
type Lmdb = typeof import("lmdb") & { nativeAddon?: { onExit?: () => void } };
type Root = RootDatabase & { env: { sync(done?: (error?: Error) => void): void } };

const flushing = new Set<Root>();
let restoreExitListener: (() => void) | undefined;

/** Brings commits to the disk soon after they are made, off the main thread. */
export class Flusher {
  readonly #lmdb: Lmdb;
  readonly #root: Root;
  #isBehind = false;
  /** Resolves when the disk has caught up. */
  running: Promise<void> | undefined;

  constructor(lmdb: Lmdb, root: RootDatabase) {
    this.#lmdb = lmdb;
    this.#root = root as Root;
  }

  request(): void {
    this.#isBehind = true;
    this.running ??= this.#run();
  }

  async #run(): Promise<void> {
    while (this.#isBehind) {
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      this.#isBehind = false;
      // If it fails, the commit stands, and the next flush covers it.
      await this.#flush().catch(() => {});
    }
    this.running = undefined;
  }

  async #flush(): Promise<void> {
    // A reader that was killed would keep old pages from being used again.
    this.#root.readerCheck();
    flushing.add(this.#root);
    restoreExitListener ??= replaceExitListener(this.#lmdb);
    try {
      await new Promise((resolve) => this.#root.env.sync(resolve));
    } finally {
      flushing.delete(this.#root);
      if (flushing.size === 0) {
        restoreExitListener?.();
        restoreExitListener = undefined;
      }
    }
  }
}

/**
 * On `process.exit()` lmdb flushes its files and frees them, even under a thread that is flushing, which then crashes
 * the process. So while there is such a thread, an exit only flushes.
 */
function replaceExitListener({ nativeAddon }: Lmdb): (() => void) | undefined {
  const flushAndFree = nativeAddon?.onExit;
  if (!flushAndFree) return undefined;
  process.off("exit", flushAndFree).on("exit", flushOnly);
  return () => process.off("exit", flushOnly).on("exit", flushAndFree);
}

function flushOnly(): void {
  for (const root of flushing) root.env.sync();
}
