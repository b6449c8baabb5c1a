import type { ReceivedRequest, Reply } from "./types.js";

/** The replies to come: those in the queue, then the standing one. */
export class Script {
  readonly queue: Reply[] = [];
  standing: Reply | ((request: ReceivedRequest) => Reply) = {};

  peek(request: ReceivedRequest): Reply {
    return this.queue[0] ?? (typeof this.standing === "function" ? this.standing(request) : this.standing);
  }

  advance(): void {
    this.queue.shift();
  }
}
