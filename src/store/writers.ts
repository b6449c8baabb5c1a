import { OpenRequest } from "../util/workers/open-request.js";

/** On Workers: the requests whose entries wait to be written. Each stays open until its own is. */
export class Writers<Entry> {
  readonly #requests = new Map<Entry, OpenRequest>();

  add(entry: Entry): void {
    this.#requests.set(entry, new OpenRequest(() => this.#requests.delete(entry)).outliveResponse());
  }

  keepOnly(waiting: readonly Entry[]): void {
    const kept = new Set(waiting);
    for (const [entry, request] of this.#requests) {
      if (kept.has(entry)) continue;
      this.#requests.delete(entry);
      request.close();
    }
  }

  /**
   * Runs a commit in the newest request, which has the longest to live. Exactly one of the callbacks is called, even if
   * the runtime cancels that request.
   */
  run<Result>(
    commit: () => Promise<Result>,
    onDone: (result: Result) => void,
    onError: (error: unknown) => void,
  ): void {
    const begin = () => {
      let isOver = false;
      const once =
        <Value>(callback: (value: Value) => void) =>
        (value: Value) => {
          if (isOver) return;
          isOver = true;
          callback(value);
          request.close();
        };
      const request = new OpenRequest(() => once(onError)(new Error("The request that was writing to it has ended.")));
      commit().then(once(onDone), once(onError));
    };
    const newest = [...this.#requests.values()].at(-1);
    if (newest) newest.run(begin);
    else begin();
  }
}
