import { expect, test } from "vitest";
import { ApiError } from "@/api/errors";
import { Draft } from "./draft";
import { addNode, remove, updateNode } from "./edits";
import { doc, edge, specs } from "./testing";

function twoTabs() {
  const server = { document: doc(["a", "b"]), version: 1, problems: [] };
  const backend = {
    load: async () => ({ ...server }),
    keep() {},
    async save(document, version) {
      if (version !== server.version) throw new ApiError(409, "stale");
      return { ...Object.assign(server, { document, version: version + 1 }) };
    },
  };
  return [server, new Draft({ ...server }, specs, backend), new Draft({ ...server }, specs, backend)];
}

const edit = (draft, change) => {
  draft.edit(change(draft.doc));
  return draft.flush();
};

test("edits to different fields of one node are both kept", async () => {
  const [server, one, two] = twoTabs();
  await edit(one, (d) => updateNode(d, "a", { config: { url: "x" } }));
  await edit(two, (d) => updateNode(d, "a", { config: { body: "y" } }));
  expect(server.document.nodes[0].config).toEqual({ url: "x", body: "y" });
});

test("two nodes added under one id both survive, and undo cannot drop the other's", async () => {
  const [server, one, two] = twoTabs();
  await edit(one, (d) => addNode(d, specs, specs.get("step"), { after: { from: "a" } }).doc);
  await edit(two, (d) => addNode(d, specs, specs.get("step"), { after: { from: "b" } }).doc);
  two.undo();
  await two.flush();
  expect(server.document.edges).toEqual([edge("a step"), edge("b step-2")]);
});

test("an edit to a node that another deleted waits for a decision", async () => {
  const [server, one, two] = twoTabs();
  await edit(one, (d) => remove(d, new Set("a")));
  expect(await edit(two, (d) => updateNode(d, "a", { label: "Mine" }))).toBe(false);
  expect(two.store.getState()).toMatchObject({ save: "conflict", reasons: ["a"] });
  expect(server.version).toBe(2);
  await two.resolve("mine");
  expect(server.document.nodes.map(({ label }) => label)).toContain("Mine");
});

test("an idle tab takes in others' work and writes nothing", async () => {
  const [server, one, two] = twoTabs();
  await edit(one, (d) => remove(d, new Set("a")));
  await two.refresh();
  await two.flush();
  expect(two.doc).toEqual(one.doc);
  expect(server.version).toBe(2);
});
