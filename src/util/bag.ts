/** An item is in one bag at most. */
export interface BagItem {
  bagIndex: number;
}

/** An unordered set that needs no hashing, which with 100,000 members is most of a `Set`'s cost. */
export class Bag<T extends BagItem> {
  readonly items: T[] = [];

  add(item: T): void {
    item.bagIndex = this.items.push(item) - 1;
  }

  remove(item: T): void {
    const last = this.items.pop() as T;
    if (last === item) return;
    this.items[item.bagIndex] = last;
    last.bagIndex = item.bagIndex;
  }
}
