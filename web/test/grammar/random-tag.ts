/** Seeded structural tags over a few characters, and a slow, obvious reader for them. */

import { pick, type Random } from "./random-regex.ts";

/** "aa" and "aba" overlap themselves, which is where splitting at the first marker matters. */
const MARKERS = ["<", "<a", "aa", "aba", "b>", ">"];

export function randomFormat(random: Random, depth = 3) {
  const inner = () => randomFormat(random, depth - 1);
  const marker = () => pick(random, MARKERS);
  const excludes = () => (random() < 0.3 ? [marker()] : []);
  const tag = (begin = marker()) => ({
    type: "tag",
    begin,
    content: inner(),
    end: random() < 0.8 ? marker() : [marker(), marker()],
  });
  const flags = () => ({ at_least_one: random() < 0.3, stop_after_first: random() < 0.3 });
  const leaves = [
    () => ({ type: "const_string", value: pick(random, ["a", "b", "<", "ab"]) }),
    () => ({ type: "regex", pattern: pick(random, ["a*", "[ab]>?"]) }),
    () => ({ type: "any_text", excludes: excludes() }),
  ];
  const branches = [
    () => ({ type: pick(random, ["sequence", "or"]), elements: [inner(), inner()] }),
    () => ({ type: pick(random, ["optional", "star", "plus"]), content: inner() }),
    () => ({ type: "repeat", min: pick(random, [0, 2]), max: pick(random, [2, -1]), content: inner() }),
    () => ({
      type: "tags_with_separator",
      tags: [tag(), tag()],
      separator: pick(random, ["b", ""]),
      ...flags(),
    }),
    tag,
    () => {
      const triggers = pick(random, [["<"], ["aa"], ["<a", "b>"], ["aba", "<"]]);
      const tags = triggers.map((trigger) => tag(trigger + pick(random, ["", "b"])));
      return { type: "triggered_tags", triggers, tags, excludes: random() < 0.3 ? ["bb"] : [], ...flags() };
    },
  ];
  return pick(random, depth === 0 ? leaves : depth === 3 ? branches : [...leaves, ...branches])();
}

/** Tries every way to read the text. */
export function isMatch(root, text: string): boolean {
  const from = (start: number) =>
    Array.from({ length: text.length - start + 1 }, (_, index) => start + index);
  const then = (starts: number[], next: (start: number) => number[]) => [...new Set(starts.flatMap(next))];
  const word = (value: string, start: number) =>
    text.startsWith(value, start) ? [start + value.length] : [];
  const star = (starts: number[], next) => {
    const more = [...new Set([...starts, ...then(starts, next)])];
    return more.length === starts.length ? starts : star(more, next);
  };
  /** Where free text can end, if no marker may start in it, not even one that runs into `next`. */
  const free = (markers: string[], next: string, start: number) =>
    from(start).filter((end) =>
      markers.every((marker) => {
        const at = (text.slice(start, end) + next).indexOf(marker);
        return at < 0 || at >= end - start;
      }),
    );

  /** `ends` are the innermost tag's, and `next` is the one that comes right after the format, if any does. */
  function read(format, start: number, ends: string[], next: string): number[] {
    const content = (at: number) => read(format.content, at, ends, "");
    const anyTag = (tags) => (at: number) => tags.flatMap((tag) => read(tag, at, ends, ""));
    switch (format.type) {
      case "const_string":
        return word(format.value, start);
      case "regex":
        return from(start).filter((end) =>
          new RegExp(`^(?:${format.pattern})$`).test(text.slice(start, end)),
        );
      case "any_text":
        return free([...format.excludes, ...ends], next, start);
      case "sequence":
        return then(read(format.elements[0], start, ends, ""), (at) =>
          read(format.elements[1], at, ends, next),
        );
      case "or":
        return format.elements.flatMap((element) => read(element, start, ends, next));
      case "optional":
        return [start, ...content(start)];
      case "star":
        return star([start], content);
      case "plus":
        return star(then([start], content), content);
      case "repeat": {
        const twice = then(content(start), content);
        if (format.max === -1) return star(format.min === 0 ? [start] : twice, content);
        return format.min === 0 ? [start, ...content(start), ...twice] : twice;
      }
      case "tag": {
        const own = [format.end].flat();
        return own.flatMap((end) =>
          then(
            then(word(format.begin, start), (at) => read(format.content, at, own, end)),
            (at) => word(end, at),
          ),
        );
      }
      case "tags_with_separator": {
        const first = then([start], anyTag(format.tags));
        const more = (at: number) => then(word(format.separator, at), anyTag(format.tags));
        return [
          ...(format.at_least_one ? [] : [start]),
          ...(format.stop_after_first ? first : star(first, more)),
        ];
      }
      default: {
        const markers = [...format.triggers, ...format.excludes, ...ends];
        const round = (at: number) =>
          format.triggers.flatMap((trigger, index) =>
            then(free(markers, trigger, at), anyTag([format.tags[index]])),
          );
        const first = format.at_least_one ? then([start], anyTag(format.tags)) : [start];
        if (format.stop_after_first)
          return format.at_least_one ? first : [...round(start), ...free(markers, next, start)];
        return then(star(first, round), (at) => free(markers, next, at));
      }
    }
  }
  return read(root, 0, [], "").includes(text.length);
}
