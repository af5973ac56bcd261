/** Lets one request at a time use a model. */

export interface Queue {
  /** Resolves, in the order of the calls, with the function that lets the next request in. */
  acquire(): Promise<() => void>;
}

export function createQueue(): Queue {
  let free = Promise.resolve();
  return {
    acquire() {
      const before = free;
      let release: () => void;
      free = new Promise((resolve) => {
        release = resolve;
      });
      return before.then(() => release);
    },
  };
}
