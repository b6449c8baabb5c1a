export interface HeapItem {
  /** Kept by the heap; -1 while the item is in none. */
  heapIndex: number;
}

/** A binary heap that can also remove an item from its middle. */
export class Heap<T extends HeapItem> {
  readonly #items: T[] = [];
  readonly #precedes: (a: T, b: T) => boolean;

  constructor(precedes: (a: T, b: T) => boolean) {
    this.#precedes = precedes;
  }

  get size(): number {
    return this.#items.length;
  }

  get first(): T | undefined {
    return this.#items[0];
  }

  sorted(): T[] {
    return this.#items.toSorted((a, b) => (this.#precedes(a, b) ? -1 : 1));
  }

  add(item: T): void {
    this.#place(item, this.#raise(item, this.#items.length));
  }

  remove(item: T): void {
    const hole = item.heapIndex;
    item.heapIndex = -1;
    const last = this.#items.pop() as T;
    if (last !== item) this.#place(last, this.#raise(last, this.#sinkToLeaf(hole)));
  }

  #place(item: T, index: number): void {
    this.#items[index] = item;
    item.heapIndex = index;
  }

  /** Moves a hole up to where `item` belongs. */
  #raise(item: T, from: number): number {
    let hole = from;
    while (hole > 0) {
      const parentIndex = (hole - 1) >> 1;
      const parent = this.#items[parentIndex] as T;
      if (!this.#precedes(item, parent)) break;
      this.#place(parent, hole);
      hole = parentIndex;
    }
    return hole;
  }

  /** Moves a hole all the way down. What fills it nearly always belongs there, so this halves the comparisons. */
  #sinkToLeaf(from: number): number {
    const items = this.#items;
    let hole = from;
    for (let child = 2 * hole + 1; child < items.length; child = 2 * hole + 1) {
      if (child + 1 < items.length && this.#precedes(items[child + 1] as T, items[child] as T)) child++;
      this.#place(items[child] as T, hole);
      hole = child;
    }
    return hole;
  }
}
