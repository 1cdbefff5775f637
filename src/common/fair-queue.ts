/** A queue that takes turns between groups, and keeps the order within each. It holds an item only once. */
export class FairQueue<Item> {
  /** The group whose turn is next comes first. No group here is empty. */
  readonly #groups = new Map<string, Set<Item>>();

  add(group: string, item: Item): void {
    this.#groups.set(group, (this.#groups.get(group) ?? new Set<Item>()).add(item));
  }

  delete(group: string, item: Item): void {
    const items = this.#groups.get(group);
    items?.delete(item);
    if (items?.size === 0) this.#groups.delete(group);
  }

  /** Removes and returns the first item of the next group. */
  take(): Item | undefined {
    const [next] = this.#groups;
    if (!next) return undefined;
    const [group, items] = next;
    const [item] = items;
    items.delete(item as Item);
    this.#groups.delete(group);
    if (items.size > 0) this.#groups.set(group, items);
    return item;
  }
}
