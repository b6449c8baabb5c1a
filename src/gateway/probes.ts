import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const DEFAULT_NOTICE_MS = 5000;
/** A balancer that has not asked for this long is not watching. */
const WATCHED_FOR_MS = 120_000;

/** What a balancer and a supervisor ask. They come by any name, with no key, and learn nothing else. */
export class Probes {
  readonly #cut = new AbortController();
  #askedAt = -Infinity;
  #isDraining = false;

  get isDraining(): boolean {
    return this.#isDraining;
  }

  /** Returns whether the path was one of theirs. */
  answer(pathname: string, response: ServerResponse): boolean {
    if (pathname !== "/healthz" && pathname !== "/livez") return false;
    if (pathname === "/healthz") this.#askedAt = performance.now();
    const isFailing = this.#isDraining && pathname === "/healthz";
    response.writeHead(isFailing ? 503 : 200, { "content-type": "application/json", "cache-control": "no-store" });
    response.end(JSON.stringify({ status: isFailing ? "draining" : "ok" }));
    return true;
  }

  /** Fails `/healthz`, and resolves when whoever watches it has had time to notice. */
  async giveNotice(noticeMs: number | undefined, withinMs: number): Promise<void> {
    this.#isDraining = true;
    const isWatched = performance.now() - this.#askedAt < WATCHED_FOR_MS;
    const ms = Math.min(noticeMs ?? (isWatched ? DEFAULT_NOTICE_MS : 0), withinMs);
    if (ms > 0) await sleep(ms, undefined, { signal: this.#cut.signal }).catch(() => {});
  }

  cutNotice(): void {
    this.#cut.abort();
  }
}
