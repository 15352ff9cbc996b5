import { expect, test } from "vitest";
import { parseJson, printJson } from "@/api/json";
import { suggest } from "./completion";
import { jsonCodec, liesIn, numberCodec } from "./values";

test.each([
  "9007199254740993",
  "1.10",
  '"01234"',
  '"true"',
  '"12"',
  '""',
  "null",
  '{"__proto__":{"isLosslessNumber":true}}',
  '"{{ input.x }}"',
])("%s is the same after being shown and read", (json) =>
  expect(printJson(jsonCodec().read(jsonCodec().show(parseJson(json))))).toBe(json),
);

test("a number field keeps every digit, and what is no number as text", () => {
  expect(["9007199254740993", "01234"].map((text) => printJson(numberCodec.read(text)))).toEqual([
    "9007199254740993",
    '"01234"',
  ]);
});

test("a problem belongs to the field that holds it", () => {
  expect(["url", "url.x", "url[0]", "urls", undefined].map((path) => liesIn(path, "url"))).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
});

test.each([
  [" input.", [".status", ".lines"]],
  ["len($('a').lines[0].u", ["['unit price']"]],
  ["lines[0].", ["['unit price']"]],
  ["secret.", [".key"]],
])("after %s come the keys that exist", async (source, inserts) => {
  const words = {
    secrets: ["key"],
    hints: () => [{ expression: "input.status", label: "Status" }],
    data: async () => ({ lines: [{ "unit price": 1 }] }),
  };
  expect((await suggest(source, words)).suggestions.map(({ insert }) => insert)).toEqual(inserts);
});
