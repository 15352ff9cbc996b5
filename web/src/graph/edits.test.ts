import { expect, test } from "vitest";
import { refusal } from "./connections";
import { diff } from "./diff";
import { addNode, changeId, configure, paste, remove, updateNode } from "./edits";
import { record, redo, startHistory, undo } from "./history";
import { withPositions } from "./layout";
import { doc, edge, specs } from "./testing";

test.each([
  ["{{ $('a').x }} {{ $('a1').x }} a $('a')", "{{ $('b').x }} {{ $('a1').x }} a $('a')"],
  ['<<$("a").x>>', "<<$('b').x>>"],
  [`{{ "}} $('a')" + $( 'a' ).x }}`, `{{ "}} $('a')" + $( 'b' ).x }}`],
  ["it's {{ run.callback_url('a') }}", "it's {{ run.callback_url('b') }}"],
])("a new id rewrites only real references in %s", (before, after) => {
  const changed = changeId(doc(["a", { id: "c", config: { text: [before] } }], ["a c"]), specs, "a", "b");
  expect(changed.nodes[1].config.text).toEqual([after]);
  expect(changed.edges).toEqual([edge("b c")]);
});

test("a new id reaches expressions and keys that name nodes, but not scripts or pinned data", () => {
  const script = "{{ $('a') }}";
  const node = { id: "c", config: { when: "$('a').ok", script, aliases: { a: "a" } }, pinned: { script } };
  expect(changeId(doc(["a", node]), specs, "a", "it's").nodes[1]).toMatchObject({
    config: { when: String.raw`$('it\'s').ok`, script, aliases: { "it's": "a" } },
    pinned: { script },
  });
});

test("a node inserted into an edge keeps that edge's place in the order, and makes room", () => {
  const { doc: next } = addNode(doc(["a", "j", "b"], ["a j", "b j"]), specs, specs.get("loop"), { into: edge("a j") });
  expect(next.edges).toEqual(["loop done j", "b j", "a loop"].map(edge));
  expect(next.nodes[1].position.x).toBeGreaterThan(next.nodes[3].position.x);
});

test("edges follow a pin that is moved, and go with one that is removed", () => {
  const cases = (...ids) => ({ cases: ids.map((id) => ({ id })) });
  const before = doc([{ id: "f", type: "fork", config: cases("x", "y") }, "a", "b"], ["f x a", "f y b"]);
  const edgesWith = (...ids) => configure(before, specs, "f", cases(...ids)).edges;
  expect(edgesWith("y", "x")).toEqual(before.edges);

  expect(edgesWith("y")).toEqual([edge("f y b")]);
  expect(configure(before, specs, "f", { cases: '[{"id":' }).edges).toEqual(before.edges);
});

test("pasted nodes get free ids, and their references follow", () => {
  const fragment = doc(["a", "a-2", { id: "b", config: { v: "{{ $('a').x }}" } }], ["a b"]);
  const { doc: next } = paste(doc(["a"]), specs, fragment);
  expect(next.nodes.map(({ id }) => id)).toEqual(["a", "a-3", "a-2", "b"]);
  expect(next.nodes[3].config.v).toBe("{{ $('a-3').x }}");
});

test.each([
  ["after s", /trigger/],
  ["after l", /cycle/],
  ["s l", /already/],
  ["s in", /loop's body/],
  ["in after", /loop's body/],
  ["s t", /Tools pin/],
  ["g tool after", /Tools pin/],
  ["g tool t", /allowed/],
  ["in g", /allowed/],
])("the edge %s is judged", (text, reason) => {
  const graph = doc(["s:start", "l:loop", "in", "after", "g:agent", "t:tool"], ["s l", "l each in", "l done after"]);
  expect(refusal(graph, specs, edge(text)) ?? "allowed").toMatch(reason);
});

test("typing is one undo step until it pauses", () => {
  const [a, b, c, d] = ["a", "b", "c", "d"].map((id) => doc([id]));
  const history = record(record(record(startHistory(a), b, "url", 0), c, "url", 100), d, "url", 9000);
  expect(undo(history).doc).toBe(c);
  expect(undo(undo(history)).doc).toBe(a);
  expect(redo(undo(history)).doc).toBe(d);
});

test("layout runs left to right without overlap, also with a cycle", () => {
  const nodes = ["s", "a", "b", "j", "x", "y"].map((id) => ({ id, position: undefined }));
  const places = withPositions(doc(nodes, ["s a", "s b", "a j", "b j", "x y", "y x"]), specs).nodes.map(
    ({ position }) => position,
  );
  expect(new Set(places.map(({ x, y }) => `${x} ${y}`)).size).toBe(6);
  expect(places.slice(0, 4).map(({ x }) => x)).toEqual([0, 280, 280, 560]);
});

test("a diff marks what changed, and not what only moved", () => {
  const before = doc(["a", "b", "c"], ["b c"]);
  const moved = updateNode(remove(before, new Set("c")), "a", { position: { x: 1, y: 1 } });
  const found = diff(before, updateNode(moved, "b", { config: { v: 1 } }));
  expect(Object.fromEntries(found.nodes)).toEqual({ b: "changed", c: "removed" });
  expect([...found.edges.values()]).toEqual(["removed"]);
});
