import { button, expect, field, manual, node, open, pane, run, saved, set, shows, test } from "./support/fixtures";

const hook = (path) => ({ id: "hook", type: "trigger:webhook", config: { path, method: "POST" } });
const post = (url, body) => fetch(url, { method: "POST", headers: { "Content-Type": "application/json" }, body });
const menu = (page, name) => page.getByRole("menuitem", { name }).click();

test("a test call's values stay exact and stay text, in the run view and after pinning", async ({
  page,
  server,
  serve,
}) => {
  const calls = [];
  const mock = await serve((request, response) => {
    calls.push(request.url);
    response.end();
  });
  const call = { id: "call", type: "action:http", config: { url: `${mock.url}/u/{{input.body.id}}/{{input.body.n}}` } };
  await server.create("exact", [hook("exact"), call], ["hook call"]);
  await open(page, server, "exact");
  await button(page, "More ways to run").click();
  await menu(page, "Listen for a test call");
  const url = await pane(page, "Listening").locator("code").textContent();
  await run(page, "Completed", () =>
    post(url, '{"id":9007199254740993,"zip":"01234","s":"true","n":1000000,"price":1.10,"html":"<b>x</b>"}'),
  );

  const exact = 'id:9007199254740993zip:"01234"s:"true"n:1000000price:1.10html:"<b>x</b>"';
  await node(page, "Webhook").dblclick();
  await field(page, "Node name").fill("Hook");
  await button(page, "Pin the output").click();
  await expect(button(page, "Unpin the output")).toBeVisible();
  await saved(page);
  await open(page, server, "exact");
  await node(page, "Hook").dblclick();
  await expect(pane(page, "Output")).toContainText(exact);
  await run(page);
  expect(calls).toEqual(["/u/9007199254740993/1000000", "/u/9007199254740993/1000000"]);

  await page.getByRole("link", { name: "Open run" }).click();
  await page
    .getByLabel("Timeline")
    .getByRole("button", { name: /HTTP request/ })
    .click();
  await expect(pane(page, "Input")).toContainText(exact);
  await button(pane(page, "Input"), "JSON").click();
  await pane(page, "Input").getByRole("searchbox").fill("price");
  await expect(pane(page, "Input")).toContainText('"price": 1.10');
});

test("one node or a part runs alone, and a pin never reaches a published run", async ({ page, server, serve }) => {
  let calls = 0;
  const mock = await serve((_, response) =>
    response.writeHead(200, { "Content-Type": "application/json" }).end(`{"n":${++calls}}`),
  );
  const nodes = [
    hook("parts"),
    { id: "get", type: "action:http", config: { url: mock.url } },
    { id: "reply", type: "logic:return", config: { value: "{{input.response.n}}" } },
  ];
  await server.create("parts", nodes, ["hook get", "get reply"]);
  await open(page, server, "parts");
  await node(page, "HTTP request").click();
  await page.keyboard.press("u");
  await field(page, "Test input").fill('{"hello": 1}');
  await run(page, "Completed", () => button(page.getByRole("dialog"), "Run").click());
  await expect(node(page, "Return")).not.toHaveAttribute("data-state", "completed");
  await node(page, "Return").dblclick();
  await run(page, "Completed", () => button(page, "Run node").click());
  await shows(node(page, "Return"), "completed");
  expect(calls).toBe(1);

  await node(page, "HTTP request").click();
  await button(page, "Edit the output and pin it").click();
  await field(page, "Pinned output").fill('{"response": {"n": 77}}');
  await button(page, "Pin").click();
  expect((await server.api("GET", `runs/${await run(page)}`)).result).toBe(77);
  await saved(page);
  await server.publish("parts");
  const answer = await post(`${server.url}/webhook/parts`, '{"from":"outside"}');
  expect(await answer.json()).toBe(2);

  await page.goto(`${server.url}/runs/${answer.headers.get("X-Emerald-Run-Id")}`);
  await button(page, "Load into editor").click();
  await button(page, "Pin its trigger data").click();
  await expect.poll(async () => (await server.draft("parts")).nodes[0].pinned?.body).toEqual({ from: "outside" });
});

test("a failed loop shows its passes and attempts, and resumes where it failed", async ({ page, server, serve }) => {
  let broken = true;
  const calls = [];
  const mock = await serve((request, response) => {
    calls.push(request.url);
    response.writeHead(broken && request.url === "/b" ? 500 : 200).end();
  });
  const get = {
    id: "get",
    type: "action:http",
    retry: { attempts: 2, delay: "10ms" },
    config: { url: `${mock.url}/{{item}}` },
  };
  await server.create(
    "loop",
    [manual, { id: "loop", type: "logic:for_each", config: { items: ["a", "b", "c"] } }, get, set("after")],
    ["start loop", "loop each get", "loop done after"],
  );
  await open(page, server, "loop");
  await run(page, "Failed");
  await page.getByRole("link", { name: "Open run" }).click();
  await page
    .getByLabel("Timeline")
    .getByRole("button", { name: /HTTP request/ })
    .click();
  await expect(field(pane(page, "Inspector"), "Pass")).toHaveValue("2");
  await expect(pane(page, "Failed attempts")).toContainText("500");
  await button(pane(page, "Inspector"), "Previous pass").click();
  await expect(pane(page, "Rendered config")).toContainText(`${mock.url}/a`);
  await shows(node(page, "HTTP request"), "completed");

  broken = false;
  await button(page, "Resume").click();
  await menu(page, "the same revision");
  await shows(node(page, "after"), "completed");
  expect(calls).toEqual(["/a", "/b", "/b", "/b", "/c"]);
  const resumed = page.url();
  await node(page, "after").click();
  await button(page, "Re-run from here").click();
  await menu(page, "the same revision");
  await page.waitForURL((url) => url.href !== resumed);
  await shows(node(page, "after"), "completed");
  expect(calls).toHaveLength(5);
});

test("retries set in the editor show on the canvas, and Cancel ends them", async ({ page, server, serve }) => {
  const mock = await serve((_, response) => response.writeHead(503).end());
  await server.create("retry", [manual, { id: "get", type: "action:http", config: { url: mock.url } }], ["start get"]);
  await open(page, server, "retry");
  await node(page, "HTTP request").dblclick();
  await button(page, "Behaviour").click();
  await field(page, "Attempts").fill("3");
  await field(page, "Delay between attempts").fill("10m");
  await button(page, "Pipeline actions").click();
  await menu(page, "Pipeline settings");
  await field(page, "Runs at a time").fill("2");
  await field(page.getByRole("dialog"), "Timeout").fill("1h");
  await button(page, "Close").click();
  await saved(page);
  expect(await server.draft("retry")).toMatchObject({ timeout: "1h", concurrency: { limit: 2 } });
  await run(page, "Waiting");
  await shows(node(page, "HTTP request"), "retrying");
  await button(page, "Cancel").click();
  await shows(node(page, "HTTP request"), "cancelled");
});

test("an approval waits in the inbox, and the runs page follows live", async ({ page, context, server }) => {
  await server.create(
    "ask",
    [manual, { id: "ask", type: "logic:approval", config: { title: "Refund 40 EUR?" } }, set("yes")],
    ["start ask", "ask approved yes"],
  );
  const runs = await context.newPage();
  await runs.goto(`${server.url}/runs?status=completed`);
  await expect(runs.getByText("No run matches")).toBeVisible();
  await open(page, server, "ask");
  await run(page, "Waiting");
  await expect(node(page, "Approval")).toContainText("Waiting for approval");
  await page.getByRole("link", { name: /Approvals\s*1/ }).click();
  await expect(page.getByRole("heading", { name: "Refund 40 EUR?" })).toBeVisible();
  await button(page, "Approve").click();
  await expect(page.getByText("Nothing waits for you")).toBeVisible();
  await expect(runs.getByRole("row", { name: /ask/ })).toContainText("Completed");
});

test("megabytes of data can be searched and tabled, and a file previews and downloads", async ({
  page,
  server,
  serve,
}) => {
  const rows = Array.from({ length: 60_000 }, (_, id) => ({ id, name: `customer-${id}`, note: "x".repeat(110) }));
  const png = Buffer.from(await page.screenshot({ clip: { x: 0, y: 0, width: 8, height: 8 } }));
  const mock = await serve((request, response) =>
    request.url === "/rows"
      ? response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify(rows))
      : response.writeHead(200, { "Content-Type": "image/png" }).end(png),
  );
  const get = (id) => ({ id, label: id, type: "action:http", config: { url: `${mock.url}/${id}` } });
  await server.create("large", [manual, get("rows"), get("picture")], ["start rows", "start picture"]);
  await open(page, server, "large");
  await run(page);
  await node(page, "picture").dblclick();
  const output = pane(page, "Output");
  await output.getByRole("button", { name: /^response/ }).click();
  await expect(page.getByRole("dialog").getByRole("img")).toHaveJSProperty("naturalWidth", 8);
  const downloading = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download" }).click();
  expect(await (await downloading).failure()).toBeNull();
  await button(page, "Close").click();

  await page.keyboard.press("Escape");
  await node(page, "rows").dblclick();
  await expect(output).toContainText("60,000 items");
  await button(output, "Table").click();
  await output.getByRole("searchbox").fill("customer-59999");
  await expect(output).toContainText('"customer-59999"');
});
