import { expect, test } from "vitest";
import { parseJson, parseResponse, printJson } from "@/api/json";
import { suggest } from "./completion";
import { jsonCodec, liesIn, numberCodec, withValue } from "./values";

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

test.each(["9007199254740993", "[1,-0]", '{"a":[1,2,1.10],"b":"x"}', '{"a":"1,2","b":1e3}', '[1,{"a":2.5}]'])(
  "the response %s keeps its digits",
  (json) => {
    expect(printJson(parseResponse(json.replaceAll(":", " :\n")))).toBe(json);
  },
);

test("a number field keeps every digit, and what is no number as text", () => {
  expect(["9007199254740993", "01234"].map((text) => printJson(numberCodec.read(text)))).toEqual([
    "9007199254740993",
    '"01234"',
  ]);
});

test("a choice drops the values that it hides, and a template hides none", () => {
  const fields = [{ name: "mode" }, { name: "path", show_if: { field: "mode", values: ["field"] } }];
  const values = { mode: "field", path: "id" };
  expect(withValue(fields, values, "mode", "whole")).toEqual({ mode: "whole" });
  expect(withValue(fields, values, "mode", "{{ input.mode }}").path).toBe("id");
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
