import { Heap, type HeapItem } from "../../util/heap.js";

export interface Queued<T> {
  readonly priority: number;
  /** Breaks ties in priority: lower goes first. */
  readonly arrival: number;
  /** The rest is kept by the queue. */
  isQueued: boolean;
  ahead: T | undefined;
  behind: T | undefined;
}

/** Counting must not make a queue with a priority for every item quadratic. */
const MOST_COUNTED_LANES = 64;

export function precedes<T>(a: Queued<T>, b: Queued<T>): boolean {
  return a.priority === b.priority ? a.arrival < b.arrival : a.priority > b.priority;
}

/** The items of one priority, linked in order of arrival. */
interface Lane<T> extends HeapItem {
  readonly priority: number;
  size: number;
  first: T | undefined;
  last: T | undefined;
  /** Where the latest change was. An item that comes out of turn nearly always belongs near there. */
  cursor: T | undefined;
}

/** A priority queue in which joining, leaving and being served take constant time, however long it is. */
export class Queue<T extends Queued<T>> {
  size = 0;
  readonly #lanes = new Map<number, Lane<T>>();
  readonly #best = new Heap<Lane<T>>((a, b) => a.priority > b.priority);

  get first(): T | undefined {
    return this.#best.first?.first;
  }

  /** In the order of service. */
  *[Symbol.iterator](): Iterator<T> {
    const lanes = [...this.#lanes.values()].sort((a, b) => b.priority - a.priority);
    for (const lane of lanes) for (let item = lane.first; item; item = item.behind) yield item;
  }

  /** How many would certainly be served before `item`, were it added. */
  countAhead(item: T): number {
    if (this.#lanes.size > MOST_COUNTED_LANES) return 0;
    let ahead = 0;
    for (const lane of this.#lanes.values()) if (precedes(lane.last as T, item)) ahead += lane.size;
    return ahead;
  }

  add(item: T): void {
    const lane = this.#lanes.get(item.priority) ?? this.#openLane(item.priority);
    let ahead = lane.last && lane.last.arrival > item.arrival ? lane.cursor : lane.last;
    while (ahead && ahead.arrival > item.arrival) ahead = ahead.ahead;
    while (ahead?.behind && ahead.behind.arrival <= item.arrival) ahead = ahead.behind;
    const behind = ahead ? ahead.behind : lane.first;
    link(lane, ahead, item);
    link(lane, item, behind);
    if (behind || !lane.cursor) lane.cursor = item;
    item.isQueued = true;
    lane.size++;
    this.size++;
  }

  remove(item: T): void {
    const lane = this.#lanes.get(item.priority) as Lane<T>;
    link(lane, item.ahead, item.behind);
    lane.cursor = item.ahead ?? item.behind;
    item.ahead = item.behind = undefined;
    item.isQueued = false;
    lane.size--;
    this.size--;
    if (lane.first) return;
    this.#lanes.delete(lane.priority);
    this.#best.remove(lane);
  }

  #openLane(priority: number): Lane<T> {
    const lane = { priority, size: 0, heapIndex: -1, first: undefined, last: undefined, cursor: undefined };
    this.#lanes.set(priority, lane);
    this.#best.add(lane);
    return lane;
  }
}

function link<T extends Queued<T>>(lane: Lane<T>, ahead: T | undefined, behind: T | undefined): void {
  if (ahead) ahead.behind = behind;
  else lane.first = behind;
  if (behind) behind.ahead = ahead;
  else lane.last = ahead;
}
