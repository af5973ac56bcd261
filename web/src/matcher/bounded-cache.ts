/** A cache in two generations: when the young one is full the old one goes, so what is in use stays. */

export class BoundedCache<Key extends object, Value> {
  // Weak, so that a dropped grammar takes its entries with it.
  private young = new WeakMap<Key, Value>();
  private old = new WeakMap<Key, Value>();
  private youngBytes = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly sizeOf: (value: Value) => number,
  ) {}

  get(key: Key): Value | undefined {
    let value = this.young.get(key);
    if (value === undefined) {
      value = this.old.get(key);
      if (value !== undefined) this.set(key, value);
    }
    return value;
  }

  set(key: Key, value: Value): Value {
    this.charge(this.sizeOf(value));
    this.young.set(key, value);
    return value;
  }

  /** Counts bytes that a value has gained since it was set. */
  charge(bytes: number): void {
    this.youngBytes += bytes;
    if (this.youngBytes > this.maxBytes / 2) {
      this.old = this.young;
      this.young = new WeakMap();
      this.youngBytes = bytes;
    }
  }
}
