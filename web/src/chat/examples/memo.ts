/** Remembers the latest few results of slow work. Callers share work that is under way, and a failure is forgotten. */

export class Memo<Result> {
  /** Least recently used first. */
  readonly #kept = new Map<string, Promise<Result>>();

  constructor(private readonly capacity: number) {}

  get(key: string, make: () => Promise<Result>): Promise<Result> {
    const result = this.#kept.get(key) ?? make();
    if (!this.#kept.delete(key)) result.catch(() => this.#kept.get(key) === result && this.#kept.delete(key));
    this.#kept.set(key, result);
    if (this.#kept.size > this.capacity) this.#kept.delete(this.#kept.keys().next().value as string);
    return result;
  }
}
