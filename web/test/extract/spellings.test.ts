import { describe, expect, test } from "vitest";
import { spelledPlaces } from "../../src/api/extract/spellings/index.ts";
import { LANGUAGES } from "../../src/api/extract/spellings/text.ts";
import { seededRandom } from "../support/walks.ts";

/** In each text, «» marks every place that gives the value. */
function cases(format, rows) {
  const each = rows.flatMap(([value, ...texts]) => texts.map((text) => [value, text]));
  test.each(each)("%j in %s", (value, marked) => {
    const text = marked.replace(/[«»]/g, "");
    const found = spelledPlaces(text, value, format).reduceRight(
      (rest, { start, end }) => `${rest.slice(0, start)}«${rest.slice(start, end)}»${rest.slice(end)}`,
      text,
    );
    expect(found).toBe(marked);
  });
}

describe("a number", () => {
  cases(undefined, [
    [
      1234.56,
      "«1.234,56» €",
      "$«1,234.56».",
      "«1 234,56»",
      "«1\u202f234,56»",
      "CHF «1’234.56»",
      "«１，２３４．５６»円",
      "«١٬٢٣٤٫٥٦»",
    ],
    [234.56, "1 234,56", "1,234.56", "2 «234.56»"],
    [1234567, "₹«12,34,567»", "«१२३४५६७»", "«1.234.567»"],
    [1234, "«1,234» or «1.234»"],
    [1.234, "«1,234» or «1.234»"],
    [480, "12,480.75", "12 480 €", "😀 «480»kg", "1-480-555", "B480"],
    [21.4, "RM«21.40»", "TOTAL«21.40»", "121.40"],
    [
      2,
      "12, 2.5, 0.2, 2:30, 2/3/2026, 2 pm, 1.2.3, 2D, H2O",
      "the «2»nd floor",
      "«2»-3 days",
      "1,«2»,3",
      "«2»x3",
      "#«2»",
    ],
    [
      2,
      "March 2nd",
      "for «2» March 5th",
      "«2» may come",
      "«2» out of 5",
      "twenty-two",
      "two hundred",
      "2 million",
      "«zwei»",
      "«两»个",
    ],
    ["3", "«Three» seats, or «3»", "the «third»", "threesome", "three o'clock", "très bien"],
    [1, "«one» ticket", "no one, someone", "one hundred"],
    [2026, "May 2, «2026»", "2026-05-02", "2/5/2026"],
    [-12.5, "«(12.50)»", "«-$12.50»", "a loss of «12.50»"],
    [-5, "«−5»", "«minus five»", "3-«5»"],
    [12, "«12»%", "«a dozen»", "«十二»个"],
    [0.12, "«12%»", "«.12»"],
    [1500, "«1.5k»", "«fifteen hundred»", "«1.5e3»", "1.5kg"],
    [2e6, "«2 million»", "$«2M»", "«two million»", "«200万»"],
    [21, "«twenty-one»", "«twenty first»", "twenty, one"],
    [205, "«two hundred and five»"],
    [123456, "«one hundred twenty-three thousand four hundred fifty-six»"],
    [2.5, "«two and a half»", "«2½» cups", "«2 1/2» cups", "«250 cents»"],
    [1.5e6, "«one and a half million»"],
    [12000, "«1万2000»円", "«1万2千»"],
    [100, "between «one hundred» and two hundred", "a,«100»,200,b", "1 100 200"],
    [4, "a table for «4» after 7 pm", "move our party of «4» to 7 pm"],
    ["007", "agent «007», 7 days"],
    [6, "«half a dozen»", "«six» («6»)"],
  ]);
});

describe("a date", () => {
  cases("date", [
    [
      "2026-12-18",
      "on «Dec 18, 2026».",
      "«Dec. 18th 2026»",
      "this «18th day of\nDecember, 2026»",
      "«18.12.26»",
      "«12/18/2026»",
      "«18-DEC-26»",
      "«18DEC2026»",
    ],
    [
      "2026-12-18",
      "«18 décembre 2026»",
      "«18 de diciembre de 2026»",
      "«18. Dezember 2026»",
      "«18 декабря 2026»",
      "«2026年12月18日»",
      "«2026년 12월 18일»",
    ],
    [
      "2026-12-18",
      "«2026-12-18»T10:00",
      "«20261218»",
      "«December 18» at 3",
      "«18 Dec» 10:30",
      "«12/18»",
      "«December eighteenth»",
      "«Dec 18-20, 2026»",
    ],
    [
      "2026-12-18",
      "Dec 18, 2025",
      "18 Dec 25",
      "18.12.2025",
      "12/18/25",
      "2025年12月18日",
      "118 December",
      "December 2026",
      "1.18.12.26",
    ],
    [
      "2026-12-18",
      "«18-20 December 2026»",
      "«18 / 12 / 2026»",
      "在«December 18»举行",
      "Fri Dec 18 10:00:00 2025",
    ],
    ["2026-10-10", "«十月十日»"],
    ["2026-12-20", "2026-12-18/«2026-12-20»", "Dec 18 «Dec 20»", "December 2026", "18 Dec 20"],
    ["2026-03-02", "«2/3/2026» and «3/2/2026»", "the «second of March»", "12/3/2026"],
    ["2026-10-04", "4 out of 5", "«4 out 2026»"],
  ]);
});

describe("a time", () => {
  cases("time", [
    [
      "15:00:00Z",
      "«3 pm»",
      "«3PM».",
      "«3:00 p.m.»",
      "«15:00»",
      "«three o'clock»",
      "«15 Uhr»",
      "«15h00»",
      "«3 in the afternoon»",
      "at «3»",
      "午後«3時»",
      "«3» to 5 pm",
      "1 to «3 pm»",
    ],
    ["15:00:00Z", "3 am", "03:00", "3:30 pm", "3 people", "13 pm", "10:15:00", "half past 3"],
    ["15:30:00", "«half past three»", "«3.30pm»", "«three thirty pm»", "«15:30:45»", "$15.30"],
    [
      "09:00:00",
      "«9»-5pm",
      "«nine» to 5 pm",
      "Mon.«9:00»",
      "Dec 18,«9:00»",
      "for 4 after «9 am»",
      "08:00:00-«09:00:00»",
      "08:00:00-09:00",
      "«9.00 uur»",
    ],
    ["17:45:00", "«quarter to 6 in the evening»"],
    ["12:00:00", "«noon»", "«12 pm»", "12 am", "afternoon"],
    ["00:00:00", "«midnight»", "«12 am»"],
  ]);
});

describe("a date with a time", () => {
  cases("date-time", [
    [
      "2026-12-18T15:00:00Z",
      "«Dec 18, 2026 at 3 pm»",
      "«3 pm on 18 December»",
      "«2026-12-18T15:00:00»Z",
      "Dec 18 at 4 pm",
      "3 pm",
    ],
    ["2026-12-18T00:00:00Z", "«Dec 18, 2026»"],
  ]);
});

describe("a duration", () => {
  cases("duration", [
    [
      "P2Y",
      "«2 years»",
      "«two (2) years»",
      "a «two-year» term",
      "«24 months»",
      "«2 ans»",
      "«2年»",
      "«P2Y»",
      "12 years",
      "2 months",
      "2 years and 6 months",
    ],
    ["PT1H30M", "«90 minutes»", "«1h30m»", "«1 hour and 30 minutes»", "«1.5 hours»", "«an hour and a half»"],
    ["PT30M", "«half an hour»"],
    ["P1Y", "«a year»", "«one (1) calendar year»"],
  ]);
});

describe("an enum's value", () => {
  cases(undefined, [
    ["one-stop", "«One Stop»", "«one_stop»", "none stop"],
    ["inProgress", "«in progress»", "«IN_PROGRESS»"],
    ["moderate", "«moderately» priced", "immoderate"],
    ["cheap", "«cheaper», «cheapest»"],
    ["pricey", "«pricier»", "the price"],
    ["category", "«categories»"],
    ["cancelled", "«cancel» or «canceled»"],
    ["car", "«cars»", "caring, card, scar"],
    ["cafe", "«Café»", "«cafe\u0301»"],
    ["東京", "明日«東京»へ"],
    ["C++", "«c++» or C"],
    ["C", "C++ or «C»"],
    ["EUR", "5 «€»", "«euros»", "«EUR»5", "5 «eur»", "Europe"],
    ["USD", "«$»5", "«US$»5", "five «dollars»", "CA$5", "5 Canadian dollars"],
    ["CNY", "100«元»", "100美元"],
    ["1-5", "«1-5» or 15"],
    ["MYR", "«RM»21.40", "the form"],
    ["KRW", "we won", "500 «won»"],
    ["TRY", "try it", "50 «TRY»"],
    ["US", "the «US»", "the «U.S.»", "«United States»", "tell us", "CALL US NOW"],
    ["IN", "in «India»", "Gary, «IN» 46402", "MADE IN CHINA"],
    ["de", "in «German»", "auf «Deutsch»", "Rio de Janeiro"],
    ["M", "size «M»", "I'm here at 3 P.M.", "5 m long"],
    ["A", "A bus", "grade «A»"],
    ["no", "«No», thanks", "Smoker: «no»", "no idea", "Invoice No. 5"],
    ["kg", "5«kg»", "5 «KG»"],
    ["", "any text"],
  ]);
});

test.each([...LANGUAGES, "en-GB", "en-IN", "de-CH", "ar-EG"])("reads what Intl writes in %s", (locale) => {
  const random = seededRandom(7);
  const styles = ["short", "medium", "long"].map(
    (dateStyle) => new Intl.DateTimeFormat(locale, { dateStyle, timeZone: "UTC" }),
  );
  for (let round = 0; round < 24; round++) {
    const number = Math.floor(random() * 10 ** (1 + (round % 10))) / 100;
    const digits = number.toLocaleString(locale);
    expect(spelledPlaces(digits, number), digits).toEqual([{ start: 0, end: digits.length }]);
    const day = new Date(Date.UTC(2026, round % 12, 1 + Math.floor(random() * 28)));
    const value = day.toISOString().slice(0, 10);
    for (const text of styles.map((style) => style.format(day))) {
      expect(spelledPlaces(text, value, "date"), text).toHaveLength(1);
      expect(spelledPlaces(text, value.replace("2026", "2031"), "date"), text).toEqual([]);
    }
  }
});

test("gives places in order and within the text, whatever the text and the value", () => {
  const random = seededRandom(11);
  const pieces = "1 2 12 2026 , . - / : ( $ + \\ 😀 İ 万 十 May pm to one half a and years US de".split(" ");
  const some = (count) =>
    Array.from(
      { length: count },
      () => pieces[Math.floor(random() * pieces.length)] + (random() < 0.4 ? " " : ""),
    ).join("");
  for (let round = 0; round < 300; round++) {
    const text = some(30);
    const asked = [
      [1],
      [-2],
      [some(1).trim()],
      [some(2)],
      ["2026-05-12", "date"],
      ["14:00:00", "time"],
      ["P1Y", "duration"],
    ];
    for (const [value, format] of asked) {
      const places = spelledPlaces(text, value, format);
      const wrong = places.filter(
        ({ start, end }, index) =>
          !(start >= (places[index - 1]?.end ?? 0) && start < end && end <= text.length),
      );
      expect(wrong, `${value} in ${text}`).toEqual([]);
    }
  }
});
