/** Cuts a growing text so that nothing is streamed that a later token could take back. */

/** Drops the longest ending of `text` that could grow into one of the markers. */
export function withoutPartial(text: string, markers: readonly string[]): string {
  const longest = Math.max(0, ...markers.map((marker) => marker.length));
  for (let start = Math.max(0, text.length - longest); start < text.length; start++) {
    const ending = text.slice(start);
    if (markers.some((marker) => marker.startsWith(ending))) return text.slice(0, start);
  }
  return text;
}
