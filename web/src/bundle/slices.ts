/** Runs long work in short tasks, so that a page stays responsive meanwhile. */

/** Yields wherever it may be paused, which should be every millisecond or so. */
export type Work<Result = void> = Generator<void, Result, void>;

const SLICE_MS = 8;

/** Visits the numbers below `count` in ranges. Engines optimise a loop in `visit` sooner than one in a generator. */
export function* inStrides(count: number, visit: (from: number, to: number) => void, stride = 2048): Work {
  for (let from = 0; from < count; from += stride) {
    visit(from, Math.min(from + stride, count));
    yield;
  }
}

/** A message, not a timer: browsers delay nested timers, and by a second in a hidden tab. */
export function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

export async function inSlices<Result>(work: Work<Result>, signal?: AbortSignal): Promise<Result> {
  for (;;) {
    await nextTask();
    signal?.throwIfAborted();
    for (const end = performance.now() + SLICE_MS; performance.now() < end; ) {
      const step = work.next();
      if (step.done) return step.value;
    }
  }
}

export function forEachInSlices(count: number, visit: (index: number) => void): Promise<void> {
  return inSlices(inStrides(count, visit, 1));
}
