import fc from "fast-check";
import { expect, test } from "vitest";
import { PRESETS } from "../../demo/presets.ts";
import { pickOf, respelt, textOf } from "../../demo/step/picks.ts";
import { search, whyNone } from "../../demo/step/search.ts";
import { shortfall } from "../../demo/workspace/advice.ts";
import { History } from "../../demo/workspace/history.ts";
import { fromFragment, toFragment } from "../../demo/workspace/link.ts";
import { change, move, settings, show } from "../../demo/workspace/state.ts";
import { changed, NEW_WORK, sanitize, settingsOf } from "../../demo/workspace/work.ts";
import { bundleOf, realBundle } from "../support/bundles.ts";

const after = (...changes) => changes.reduce(changed, NEW_WORK);
const MINE = { source: "true", text: "é😀", prompt: "mine", picks: [[7, "61"]] };

test("a preset, another tab or an option overwrites nothing", () => {
  const away = after(
    MINE,
    { preset: "Recursive outline" },
    { text: "other" },
    { kind: "regex" },
    { budget: 1 },
  );
  expect(settingsOf(away).source).toBe(PRESETS.regex[0].source);
  const back = changed(away, { kind: "schema" });
  expect(settingsOf(back)).toMatchObject({ text: "other", edited: ["Hotel booking", "Recursive outline"] });
  expect(settingsOf(changed(back, { preset: "Hotel booking" }))).toMatchObject(MINE);
});

test.each([
  ["step", ["source", "picks"]],
  ["text", ["source", "text"]],
  ["model", ["source", "prompt", "repository"]],
  ["extract", ["source", "passage", "unquoted", "repository"]],
  ["bundle", ["source"]],
])("a link from the %s view holds only what is on screen", (view, shown) => {
  const open = { ...MINE, source: "root ::= x", repository: "my/model", passage: "private", unquoted: "/a" };
  const options = { view, whitespace: "compact", bundle: "b" };
  const work = after(MINE, { kind: "ebnf" }, MINE, { preset: PRESETS.ebnf[1].name }, open, options);
  const linked = fromFragment(toFragment(work));
  expect(Object.keys(linked.drafts)).toEqual([`ebnf/${PRESETS.ebnf[1].name}`]);
  expect(settingsOf(linked)).toMatchObject({ ...options, kind: "ebnf", preset: PRESETS.ebnf[1].name });
  const kept = Object.keys(open).filter((key) => String(settingsOf(linked)[key]) === String(open[key]));
  expect(kept.sort()).toEqual(shown.sort());
  expect(() => fromFragment(toFragment(work).slice(0, -40))).toThrow();
});

// People have shared links like this one. If the test fails, mend the reader and leave the link as it is.
const SHARED_LINK =
  "#eJxlUr1y1DAQfhWNKhhuSI4iBHeZa-iggElxk0K21rY4WytW69zdZG6Gx6Cj5jl4IR6BTz4gnqTTfrv6flZ6sPUU_UC2srVd2V2IHkehjg4o931Qysk1pd_wiJOWKTp-EE8CMDc9jQ4Y5cYlyoAikScPKKsEzFcqE6HahfQ55iklFkW_at2QgYcustDGZWicJz3rzTD8H7gPtAet0qFoJ6c9Kjcpo6on3xEk3q3s6A6feEcRFtZXl6jZE0gspoQS56Asx3Pt6T7Mkf6yeD2mUn69LgJCmRQsD__CVfajsJ8aNYKLMFMYy4Iqu-FxDGryVH-heTVUxxb4jQTtR9LQAFPmoSzmluCdxLjojYYR-ztBW1y7VLt4olUaPMlst6yn8JVNVPbXz98_vn-bHeNlCjKGWPopNDswbrdvV_Zqbe_uZpV93PAUMXYJ1dn_xRP3Syn36lGoDYcXyUkmeVmZ93A_kCEoHk0bBjz5wsEtcpNxBn9lwWxaRmrT9C52ZLR36CinjCOZM7NpQWEacbkPsTMclwqvl6Gu1-dUq-2b8sU4PQu4Pp1OfwDjCfWN";

test("a link that was shared earlier opens with all its work", () => {
  const work = fromFragment(SHARED_LINK);
  expect(settingsOf(work)).toMatchObject({
    bundle: "b",
    kind: "regex",
    view: "text",
    whitespace: "compact",
    ignoreCase: true,
    budget: 9,
    source: "a+",
    picks: [
      [81, "61"],
      [2, "stop"],
    ],
    drawnCount: 1,
  });
  expect(settingsOf(changed(work, { kind: "schema" }))).toMatchObject(MINE);
});

test("fields of the wrong kind take their defaults", () => {
  for (const odd of [null, 7, { kind: "x", budget: 1e9, strict: "no", presets: 3, drafts: [] }]) {
    expect(sanitize(odd)).toEqual(NEW_WORK);
  }
  const drafts = { "schema/Hotel booking": { text: 1, prompt: "kept", picks: [["x"]] } };
  expect(settingsOf(sanitize({ drafts }))).toMatchObject({
    text: PRESETS.schema[0].text,
    prompt: "kept",
    picks: [],
  });
});

function allStates(history) {
  while (history.canMove(1)) history.move(1);
  const states = [history.present];
  while (history.canMove(-1)) {
    history.move(-1);
    states.unshift(history.present);
  }
  return states;
}

test("whatever is done and undone, every state can be reached again, also after a reload", () => {
  const actions = fc.array(fc.constantFrom("change", "undo", "redo", "reload"), { maxLength: 40 });
  const property = fc.property(actions, (done) => {
    let history = new History([0]);
    let made = 0;
    for (const action of done) {
      const { present } = history;
      if (action === "change") history.record(++made);
      else if (action !== "reload") history.move(action === "undo" ? -1 : 1);
      else history = History.parse(history.serialize(1e6), Number);
      if (action === "reload") expect(history.present).toBe(present);
      if (action !== "change") continue;
      history.move(-1);
      expect(history.present).toBe(present);
      history.move(1);
    }
    expect(new Set(allStates(history)).size).toBe(made + 1);
  });
  fc.assert(property, { seed: 1 });
});

test("a gesture is one step until it pauses", () => {
  const history = new History([""]);
  for (const [state, gesture, at] of [
    ["a", "text", 0],
    ["ab", "text", 300],
    ["abc", "text", 2000],
    ["x", "prompt", 2001],
  ]) {
    history.record(state, gesture, at);
  }
  expect(allStates(history)).toEqual(["", "ab", "abc", "x"]);
});

test("a history that is too long to store keeps the present and its nearest past", () => {
  const history = new History(["aaaa", "bbbb", "cccc", "dddd"]);
  expect(allStates(History.parse(history.serialize(14), String))).toEqual(["cccc", "dddd"]);
  expect(allStates(History.parse(history.serialize(0), String))).toEqual(["dddd"]);
});

test("picks spell the same text in another vocabulary", async () => {
  const [smol, llama] = await Promise.all([realBundle("smollm2"), realBundle("llama3")]);
  const picks = [19556, 905, 1163, 2].map((id) => pickOf(smol, id));
  expect(textOf(picks)).toBe("Hello world again‹stop›");
  expect(respelt(smol, picks)).toEqual(picks);
  const ids = respelt(llama, picks).map(([id]) => id);
  expect(ids.slice(0, 3)).toEqual([9906, 1917, 1578]);
  expect(llama.stopTokenIds).toContain(ids[3]);
});

test("a pick is split where it must be, and kept where it cannot be spelt", () => {
  const bundle = bundleOf({ tokens: ["a", "b", "ab"] });
  const picks = respelt(bundle, [
    [0, "61 62 61"],
    [1, "7a"],
    [2, "61 62"],
    [99, ""],
  ]);
  expect(picks.map(([id]) => id)).toEqual([2, 0, -1, 2, -1]);
  expect(textOf(picks.slice(0, 4))).toBe("abazab");
});

test("a search tells a forbidden token from one that does not exist", () => {
  const bundle = bundleOf({ tokens: ["a", "b", "ab"] });
  expect(whyNone(bundle, "b")).toBe("The mask forbids b (#1) and 1 other matching token here.");
  expect(whyNone(bundle, "z")).toMatch(/no such token/);
  expect(whyNone(bundle, "#99")).toMatch(/no such token. Its ids go from 0 to/);
});

test("a token is found as the grid spells it", () => {
  const bundle = bundleOf({ tokens: ["n", "\n\n", "\n", " a\t", "\u200b"] });
  const found = (query) => search(bundle, [0, 1, 2, 3, 4], query);
  expect(["\\n", " a\\t", "␣a", "\\u{200b}", "n"].map(found)).toEqual([[2, 1], [3], [3], [4], [0]]);
});

test("undo and redo stay in the open view", () => {
  change({ text: "mine" });
  show("text");
  move(-1);
  expect(settings.value).toMatchObject({ view: "text", text: PRESETS.schema[0].text });
  show("bundle");
  move(1);
  expect(settings.value).toMatchObject({ view: "bundle", text: "mine" });
});

test("advice on the budget stays within the field's range", () => {
  expect(shortfall(5, "budget", 5)).toBeUndefined();
  expect(shortfall(4096, "budget", 5).fix.change).toEqual({ budget: 4096 });
  expect(shortfall(4097, "budget", 5)).toEqual({ message: expect.stringContaining("require less") });
});
