import { readFileSync } from "node:fs";
import {
  button,
  centre,
  expect,
  field,
  manual,
  node,
  open,
  pane,
  pick,
  pull,
  run,
  saved,
  saveState,
  set,
  shows,
  test,
  wire,
} from "./support/fixtures";

test("a pipeline is built and run with the keyboard alone", async ({ page, server }) => {
  await page.goto(server.url);
  await expect(button(page, "New pipeline")).toBeVisible();
  await page.keyboard.press("n");
  await expect(field(page, "Name")).toBeFocused();
  await page.keyboard.type("Keys\n");
  await saved(page);
  for (const type of ["Manual", "Condition", "Return"]) {
    await page.keyboard.press("a");
    await pick(page, type);
  }
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("c");
  await pick(page, "False → Return");
  await page.keyboard.press("Enter");
  await expect(field(page, "Expression")).toBeVisible();
  await page.keyboard.press("Tab");
  await page.keyboard.type("1 > 2");
  await run(page, "Completed", () => page.keyboard.press("Control+Enter"));
  await shows(wire(page, "Condition (False) to Return"), "taken");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Control+k");
  await page.keyboard.type("shortcuts\n");
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toContainText("Connect to");
});

test("nodes come from the palette and a right click, and a bad wire is refused with its reason", async ({
  page,
  server,
}) => {
  await server.create("wires", [manual, set("a"), set("b")], ["start a", "a b"]);
  await open(page, server, "wires");
  await pull(page, "b", "", await centre(node(page, "a")));
  await expect(page.getByRole("alert")).toContainText("cycle");
  await page.mouse.move(...(await centre(node(page, "Manual"))), { steps: 3 });
  await expect(page.getByRole("alert")).toContainText("trigger");
  await page.mouse.up();

  await pane(page, "Canvas").click({ button: "right", position: { x: 300, y: 150 } });
  await page.getByRole("menuitem", { name: "Add a node" }).click();
  await pick(page, "Merge");
  await pull(page, "a", "", await centre(node(page, "Merge")));
  await page.mouse.up();
  await button(page, "HTTP request")
    .first()
    .dragTo(pane(page, "Canvas"), { targetPosition: { x: 400, y: 650 } });
  await shows(node(page, "HTTP request"), "invalid");
  await saved(page);
  expect((await server.draft("wires")).edges.map(({ to }) => to)).toEqual(["a", "b", "merge"]);
});

test("undo gives back the identical document, and redo the edited one", async ({ page, server }) => {
  const conditions = [
    { id: "one", label: "One", expression: "true" },
    { id: "two", label: "Two", expression: "false" },
  ];
  const at = (each, x) => ({ ...each, position: { x, y: 0 } });
  const nodes = [at(manual, 0), at({ id: "b", type: "logic:switch", config: { conditions } }, 320), at(set("c"), 640)];
  await server.create("undo", nodes, ["start b", "b two c"]);
  await open(page, server, "undo");
  const original = await server.draft("undo");
  const edits = {
    async remove() {
      await node(page, "Switch").click();
      await page.keyboard.press("Delete");
    },
    async drag() {
      const [x, y] = await centre(node(page, "c"));
      await page.mouse.move(x, y);
      await page.mouse.down();
      const line = await wire(page, "Switch (Two) to c").getAttribute("d");
      await page.mouse.move(x + 40, y + 80, { steps: 6 });
      await expect(wire(page, "Switch (Two) to c")).not.toHaveAttribute("d", line);
      const pulled = await wire(page, "Switch (Two) to c").getAttribute("d");
      await page.mouse.up();
      await expect.poll(() => centre(node(page, "c"))).toEqual([x + 40, y + 80]);
      await expect(wire(page, "Switch (Two) to c")).toHaveAttribute("d", pulled);
    },
    async insert() {
      const { x, y, height } = await wire(page, "Manual to Switch").boundingBox();
      await page.mouse.move(x + 20, y + height / 2);
      await button(page, "Insert a node here").click();
      await pick(page, "Merge");
    },
    async paste() {
      await node(page, "Switch").click();
      await page.keyboard.press("Control+c");
      await expect(page.getByText("Copied 1 node")).toBeVisible();
      await page.keyboard.press("Control+v");
      await expect(node(page, "Switch")).toHaveCount(2);
    },
    async reorder() {
      await node(page, "Switch").dblclick();
      await button(page, "Move Conditions 2 up").click();
    },
  };
  for (const edit of Object.values(edits)) {
    await edit();
    await saved(page);
    const edited = await server.draft("undo");
    expect(edited).not.toEqual(original);
    await page.keyboard.press("Control+z");
    await saved(page);
    expect(await server.draft("undo")).toEqual(original);

    const held = {};
    held.promise = new Promise((resolve) => Object.assign(held, { resolve }));
    await page.route("**/api/v1/pipelines/undo", (route) => held.promise.then(() => route.continue()), { times: 1 });
    await page.keyboard.press("Control+Shift+z");
    await expect(saveState(page)).toHaveText("Unsaved");
    held.resolve();
    await saved(page);
    expect(await server.draft("undo")).toEqual(edited);
    await page.keyboard.press("Control+z");
    await saved(page);
  }
});

test("renaming keeps references, and deleting flags them before any run", async ({ page, server }) => {
  const values = { a: "{{ $('Set').v }}", b: "<<$('Set1').v>>", word: "Set" };
  await server.create(
    "names",
    [manual, set("Set", { v: 1 }), set("Set1", { v: 2 }), set("third", values)],
    ["start Set", "Set Set1", "Set1 third", "Set third"],
  );
  await open(page, server, "names");
  await run(page);
  await node(page, "Set").dblclick();
  await button(page, "Pin the output").click();
  await field(page, "Node name").fill(`Bob's "v2"`);
  await button(page, "Behaviour").click();
  await field(page, "ID").fill("bob");
  await field(page, "ID").press("Enter");
  await saved(page);
  const { nodes, edges } = await server.draft("names");
  expect(nodes[1]).toMatchObject({ id: "bob", label: `Bob's "v2"`, pinned: { v: 1 } });
  expect(nodes[3].config.values).toEqual({ ...values, a: "{{ $('bob').v }}" });
  expect(edges).toHaveLength(4);

  await run(page);
  await node(page, "third").click();
  await expect(pane(page, "Output")).toContainText('a:1b:2word:"Set"');
  await node(page, "Set1").click();
  await page.keyboard.press("Delete");
  await shows(node(page, "third"), "invalid");
  await expect(node(page, "third")).toContainText("Set1");
});

test("nodes are copied between pipelines as the file's text, with references rewritten", async ({ page, server }) => {
  await server.create(
    "from",
    [{ ...set("a", { v: 1 }), pinned: { auth: "canary-1" } }, set("b", { v: "{{ $('a').v }}" })],
    ["a b"],
  );
  await server.create("to", [set("a", { v: 9 })]);
  await open(page, server, "from");
  await node(page, "a").click();
  await node(page, "b").click({ modifiers: ["Shift"] });
  await page.keyboard.press("Control+c");
  await expect(page.getByText("Copied 2 nodes")).toBeVisible();
  const text = await page.evaluate(() => navigator.clipboard.readText());
  expect(text).toMatch(/^nodes:/m);
  expect(text).not.toContain("canary-1");

  await open(page, server, "to");
  await page.keyboard.press("Control+v");
  await expect(node(page, "b")).toBeVisible();
  await page.keyboard.press("d");
  await page.keyboard.press("g");
  await page.keyboard.press("n");
  await page.keyboard.press("Enter");
  await field(page, "Text").fill("**Bold** <img src=x onerror=alert(1)>");
  await expect(node(page, "Note").locator("strong")).toHaveText("Bold");
  await expect(node(page, "Note").locator("img")).toHaveCount(0);
  await saved(page);
  const { nodes, edges } = await server.draft("to");
  expect(nodes.map(({ id }) => id)).toEqual(["a", "a-2", "b", "group", "note"]);
  expect(nodes[2]).toMatchObject({ disabled: true, config: { values: { v: "{{ $('a-2').v }}" } } });
  expect(edges).toEqual([{ from: "a-2", to: "b" }]);
});

test("template fields complete from real data, preview masked, and take dragged values", async ({ page, server }) => {
  await server.api("PUT", "secrets/desk_token", { value: "very-secret-value" });
  await server.create(
    "fields",
    [manual, set("order", { customer: { name: "Ada" }, "unit price": 12 }), set("use", { a: "", b: "", c: "" })],
    ["start order", "order use"],
  );
  await open(page, server, "fields");
  await run(page);
  await node(page, "use").dblclick();
  await field(page, "Values value 1").pressSequentially("{{ input.customer.n");
  await page.getByRole("option", { name: /^name\s*"Ada"/ }).click();
  await expect(field(page, "Values value 1")).toHaveText("{{ input.customer.name }}");
  await field(page, "Values value 2").pressSequentially("<<secret.d");
  await page.getByRole("option", { name: "desk_token", exact: true }).click();
  await pane(page, "Input")
    .getByRole("button", { name: /unit price/ })
    .dragTo(field(page, "Values value 3"));
  await expect(field(page, "Values value 3")).toHaveText("{{ input['unit price'] }}");
  await expect(page.getByLabel("Preview")).toHaveText(/"a":"Ada","b":".+","c":12/);
  await expect(page.getByLabel("Preview")).not.toContainText("very-secret-value");
  await field(page, "Values value 1").fill("{{ 1 + }}");
  await shows(node(page, "use"), "invalid");
  await expect(page.locator("[data-field=values] .text-danger")).toBeVisible();
});

test("a group carries its nodes and resizes, and layout keeps them inside it", async ({ page, server }) => {
  await server.create("groups", [manual, set("a"), set("b")], ["start a", "a b"]);
  await open(page, server, "groups");
  const drag = async ([x, y], dx, dy) => {
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + dx, y + dy, { steps: 4 });
    await page.mouse.up();
  };
  const [x, y] = await centre(node(page, "a"));
  await page.keyboard.down("Shift");
  await drag([x - 130, y - 80], 540, 160);
  await page.keyboard.up("Shift");
  await page.keyboard.press("g");
  await drag(await centre(node(page, "Group").getByText("Group")), 0, 160);
  await drag(await centre(page.getByTitle("Resize")), 0, 80);
  await saved(page);
  const moved = (await server.draft("groups")).nodes;
  expect(moved.map(({ position }) => position.y)).toEqual([0, 160, 160, 112]);
  expect(moved[3].config.height).toBeGreaterThan(180);
  await page.keyboard.press("l");
  await saved(page);
  expect((await server.draft("groups")).nodes.map(({ position }) => position.y)).toEqual([0, 0, 0, -48]);
});

test("pins lead on: a click asks for the next node, a failure has its own wire, an agent takes tools", async ({
  page,
  server,
}) => {
  await server.create("pins", [manual, { id: "agent", type: "llm:agent" }], ["start agent"]);
  await open(page, server, "pins");
  await node(page, "Agent").getByTitle("Tools").click();
  await pick(page, "HTTP request");
  const [x, y] = await centre(node(page, "Agent"));
  await pull(page, "Agent", "onError", [x + 100, y + 220]);
  await page.mouse.up();
  await pick(page, "Fail");
  await saved(page);
  const { nodes, edges } = await server.draft("pins");
  expect(nodes.slice(2).map(({ type }) => type)).toEqual(["tool:http", "logic:fail"]);
  expect(edges.map(({ pin }) => pin)).toEqual([undefined, "tool", "onError"]);
});

test("an imported file gives its Run form, and downloads with every digit", async ({ page, server }) => {
  const text = `version: 1
name: Imported
nodes:
  - {id: start, type: "trigger:manual", config: {inputs: [{name: count, label: Count, type: integer, required: true}]}}
  - {id: reply, type: "logic:return", config: {value: {n: "{{input.count}}", big: 9007199254740993}}}
  - {id: tick, type: "trigger:cron", config: {schedule: "0 9 1 1 *"}}
edges: [{from: start, to: reply}]
`;
  await page.goto(server.url);
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "imported.yaml", mimeType: "text/yaml", buffer: Buffer.from(text) });
  await button(page, "Run").click();
  await field(page, "Count").fill("9007199254740995");
  const id = await run(page, "Completed", () => button(page.getByRole("dialog"), "Run").click());
  expect(await (await page.request.get(`${server.url}/api/v1/runs/${id}`)).text()).toContain('"n":9007199254740995');

  await node(page, "Schedule").dblclick();
  await expect(page.locator("[data-field=schedule]").getByText(/09:00/)).toHaveText(/^(.+ 09:00:00 UTC\s*){5}$/);
  await button(page, "Pipeline actions").click();
  const downloading = page.waitForEvent("download");
  await page.getByRole("menuitem", { name: "Download as a file" }).click();
  expect(readFileSync(await (await downloading).path(), "utf8")).toContain("big: 9007199254740993");
});
