import { Heap, type HeapItem } from "../../util/heap.js";
import { precedes, type Turn } from "./turn-order.js";

export interface Queued extends Turn, HeapItem {}

export const isQueued = (item: Queued): boolean => item.heapIndex >= 0;

/** Counting must not make a queue with a priority for every item quadratic. */
const MOST_COUNTED_PRIORITIES = 64;

/** Serves in turn, and can tell how long the line ahead of a newcomer is. */
export class Queue<T extends Queued> {
  readonly #heap = new Heap<T>(precedes);
  /** For each priority, how many wait, and the latest turn among those that have. */
  readonly #counts = new Map<number, { latest: Turn; size: number }>();

  get size(): number {
    return this.#heap.size;
  }

  get first(): T | undefined {
    return this.#heap.first;
  }

  /** In the order of service. */
  toArray(): T[] {
    return this.#heap.sorted();
  }

  /** How many would certainly be served before `item`, were it added. */
  countAhead(item: Turn): number {
    if (this.#counts.size > MOST_COUNTED_PRIORITIES) return 0;
    let ahead = 0;
    for (const count of this.#counts.values()) if (precedes(count.latest, item)) ahead += count.size;
    return ahead;
  }

  add(item: T): void {
    const { priority, round, arrival } = item;
    const latest = { priority, round, arrival };
    const count = this.#counts.get(priority) ?? { latest, size: 0 };
    if (precedes(count.latest, latest)) count.latest = latest;
    count.size++;
    this.#counts.set(priority, count);
    this.#heap.add(item);
  }

  remove(item: T): void {
    const count = this.#counts.get(item.priority);
    if (count && --count.size === 0) this.#counts.delete(item.priority);
    this.#heap.remove(item);
  }
}
