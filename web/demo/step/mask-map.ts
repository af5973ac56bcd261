/** Draws the vocabulary as a strip, from id 0 at the left, darker where more ids are allowed. */

const COLUMN_COUNT = 256;

export function drawMask(canvas: HTMLCanvasElement, allowed: readonly number[], vocabSize: number): void {
  const columnCount = Math.min(COLUMN_COUNT, vocabSize);
  const counts = new Uint32Array(columnCount);
  for (const id of allowed) counts[Math.floor((id * columnCount) / vocabSize)]++;
  canvas.width = columnCount; // which also clears it
  const context = canvas.getContext("2d");
  if (!context) return;
  context.fillStyle = "#17a08b"; // legible on both themes, so a change of theme needs no redraw
  counts.forEach((amount, column) => {
    if (!amount) return;
    context.globalAlpha = Math.min(1, 0.35 + (0.65 * amount * columnCount) / vocabSize);
    context.fillRect(column, 0, 1, 1);
  });
}
