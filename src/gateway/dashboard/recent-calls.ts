import type { CallView, DashboardState } from "./state.js";

export const CALLS_KEPT = 25;

class Ring {
  readonly #calls: CallView[] = [];
  #next = 0;

  add(call: CallView): void {
    this.#calls[this.#next] = call;
    this.#next = (this.#next + 1) % CALLS_KEPT;
  }

  latestFirst(): CallView[] {
    return [...this.#calls.slice(this.#next), ...this.#calls.slice(0, this.#next)].reverse();
  }
}

/** Troubled calls have rings of their own, so that a flood of healthy ones does not wash them out. */
export class RecentCalls {
  readonly #all = new Ring();
  readonly #rescued = new Ring();
  readonly #unanswered = new Ring();

  add(call: CallView): void {
    this.#all.add(call);
    if (call.fate === "retried" || call.fate === "switched") this.#rescued.add(call);
    else if (call.fate !== "direct") this.#unanswered.add(call);
  }

  read(): DashboardState["calls"] {
    return {
      all: this.#all.latestFirst(),
      rescued: this.#rescued.latestFirst(),
      unanswered: this.#unanswered.latestFirst(),
    };
  }
}
