/** Lets one request at a time use a model. */

/** Each call of the result resolves, in the order of the calls, with the function that lets the next request in. */
export function createQueue(): () => Promise<() => void> {
  let free = Promise.resolve();
  return () => {
    const before = free;
    let release: () => void;
    free = new Promise((resolve) => {
      release = resolve;
    });
    return before.then(() => release);
  };
}
