/** Tarjan's strongly connected components, without recursion, since a chain of rules can be very long. */

/** Each component comes after all those that it reaches. */
export function components<T>(roots: Iterable<T>, targetsOf: (vertex: T) => Iterable<T>): T[][] {
  const found: T[][] = [];
  const open: T[] = [];
  /** The lowest index in `open` that a vertex reaches; Infinity once its component is found. */
  const lowest = new Map<T, number>();
  const path = [{ index: -1, targets: roots[Symbol.iterator]() }];
  const reach = (index: number, target: T) => {
    if (index >= 0)
      lowest.set(open[index], Math.min(lowest.get(open[index]) as number, lowest.get(target) as number));
  };
  for (;;) {
    const { index, targets } = path[path.length - 1];
    const { done, value: target } = targets.next();
    if (done) {
      if (index < 0) return found;
      path.pop();
      if (lowest.get(open[index]) !== index) reach(path[path.length - 1].index, open[index]);
      else {
        const component = open.splice(index).reverse();
        for (const vertex of component) lowest.set(vertex, Infinity);
        found.push(component);
      }
    } else if (lowest.has(target)) reach(index, target);
    else {
      lowest.set(target, open.length);
      path.push({ index: open.push(target) - 1, targets: targetsOf(target)[Symbol.iterator]() });
    }
  }
}
