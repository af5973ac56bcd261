/** Lets long loops on the decoding thread give way, so that a token waits for one slice at most. */

const SLICE_MS = 2;

/** Calls `step` for each index below `count`, and returns to the event loop every few milliseconds. */
export async function forEachInSlices(count: number, step: (index: number) => void): Promise<void> {
  let deadline = performance.now() + SLICE_MS;
  for (let index = 0; index < count; index++) {
    if (performance.now() > deadline) {
      await new Promise((resume) => setTimeout(resume));
      deadline = performance.now() + SLICE_MS;
    }
    step(index);
  }
}
