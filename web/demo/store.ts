/** A record that tells its watchers which fields changed. */
export class Store<Value extends object> {
  private readonly watchers: { keys: (keyof Value)[]; react: (value: Value) => void }[] = [];

  constructor(public value: Readonly<Value>) {}

  set(patch: Partial<Value>): void {
    const changed = (Object.keys(patch) as (keyof Value)[]).filter((key) => patch[key] !== this.value[key]);
    this.value = { ...this.value, ...patch };
    for (const { keys, react } of this.watchers) {
      if (keys.some((key) => changed.includes(key))) react(this.value);
    }
  }

  /** Calls `react` now, and whenever one of `keys` changes. */
  watch(keys: (keyof Value)[], react: (value: Value) => void): void {
    this.watchers.push({ keys, react });
    react(this.value);
  }
}
