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

/** A marker such as `<think>`, `<|"|>` or `[TOOL_CALLS]`. */
export const TAG = /<[^<>\s]{1,60}>|\[\/?[A-Z_]{2,40}\]|◁[^◁▷\s]{1,40}▷/;

export function firstTag(text: string): string | undefined {
  const match = TAG.exec(text);
  return match?.index === 0 ? match[0] : undefined;
}
