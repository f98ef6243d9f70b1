/**
 * A map that forgets the entry that has gone unused for longest when it is over its capacity. Loading the `lru-cache`
 * package instead would add about a twentieth to the work before a database's first answer.
 */
export class RecentlyUsed<Value> {
  /** The least recently used comes first. */
  private readonly entries = new Map<string, Value>();

  constructor(
    private readonly capacity: number,
    private readonly onForget?: (value: Value) => void,
  ) {}

  /** The value under a key, which `make` gives if there is none. */
  obtain(key: string, make: () => Value): Value {
    const value = this.entries.get(key) ?? make();
    this.entries.delete(key);
    this.entries.set(key, value);
    if (this.entries.size > this.capacity) {
      const [[oldestKey, oldest]] = this.entries;
      this.entries.delete(oldestKey);
      this.onForget?.(oldest);
    }
    return value;
  }
}
