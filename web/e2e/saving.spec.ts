import { request as forward } from "node:http";
import { connect } from "node:net";
import {
  button,
  expect,
  field,
  manual,
  node,
  open,
  pick,
  run,
  saved,
  saveState,
  set,
  shows,
  test,
} from "./support/fixtures";

const idsOn = async (server, id) => (await server.draft(id)).nodes.map((each) => each.id);

async function add(page, type) {
  await page.keyboard.press("a");
  await pick(page, type);
}

test("two tabs never overwrite each other, and an idle one never writes", async ({ page, context, server }) => {
  await server.create("shared", [manual, set("a")], ["start a"]);
  const other = await context.newPage();
  const writes = [];
  other.on("request", (request) => request.method() === "PUT" && writes.push(request.url()));
  await open(other, server, "shared");
  await open(page, server, "shared");
  await add(page, "Merge");
  await saved(page);
  expect(writes).toEqual([]);
  await add(other, "Limit");
  await saved(other);
  expect(await idsOn(server, "shared")).toEqual(["start", "a", "merge", "limit"]);
  await expect(node(other, "Merge")).toBeAttached();

  await open(page, server, "shared");
  for (const [tab, name, state] of [
    [page, "First", "Saved"],
    [other, "Second", "Conflict"],
  ]) {
    await node(tab, "a").dblclick();
    await field(tab, "Node name").fill(name);
    await expect(saveState(tab)).toHaveText(state);
  }
  expect((await server.draft("shared")).nodes[1].label).toBe("First");
  await expect(node(other, "Second")).toBeVisible();
  await button(other, "Keep mine").click();
  await saved(other);
  expect((await server.draft("shared")).nodes[1].label).toBe("Second");
});

test("going back never saves one pipeline into another", async ({ page, server }) => {
  await server.create("first", [manual]);
  await server.create("second", [set("b")]);
  await open(page, server, "first");
  await page.keyboard.press("Control+k");
  await pick(page, "second");
  await expect(node(page, "b")).toBeVisible();
  await add(page, "Merge");
  await page.goBack();
  await expect(node(page, "Manual")).toBeVisible();
  await page.keyboard.press("Control+s");
  await expect.poll(() => idsOn(server, "second")).toEqual(["b", "merge"]);
  expect(await idsOn(server, "first")).toEqual(["start"]);
});

test("edits made while the server is down are saved later, even from a tab that was left", async ({ page, server }) => {
  await server.create("down", [manual]);
  await open(page, server, "down");
  await server.stop();
  await add(page, "Merge");
  await expect(saveState(page)).toHaveText("Offline");
  await server.start();
  await saved(page);
  expect(await idsOn(server, "down")).toEqual(["start", "merge"]);

  await server.stop();
  await add(page, "Limit");
  await expect(saveState(page)).toHaveText("Offline");
  page.on("dialog", (dialog) => dialog.accept());
  await page.goto("about:blank");
  await server.start();
  await open(page, server, "down");
  expect(await idsOn(server, "down")).toEqual(["start", "merge", "limit"]);
});

test("publishing makes revisions that can be compared and restored", async ({ page, server }) => {
  await server.create("versions", [manual, set("a", { v: "old" }), set("b")], ["start a", "a b"]);
  await open(page, server, "versions");
  const publish = async (note, number) => {
    await button(page, "Publish").click();
    await field(page, "Note").fill(note);
    await page.keyboard.press("Enter");
    await expect(page.getByText(`Published v${number}`)).toBeVisible();
  };
  await publish("The first", 1);
  await node(page, "b").click();
  await page.keyboard.press("Delete");
  await node(page, "a").click();
  await add(page, "Merge");
  await node(page, "a").dblclick();
  await field(page, "Values value 1").fill("new");
  await publish("The second", 2);

  await page.getByRole("link", { name: "History" }).click();
  await shows(node(page, "a"), "changed");
  await shows(node(page, "b"), "removed");
  await shows(node(page, "Merge"), "added");
  await page.getByRole("link", { name: /The first/ }).click();
  await button(page, "Restore v1").click();
  await expect(page.getByText("Edited since v2")).toBeVisible();
  expect(await idsOn(server, "versions")).toEqual(["start", "a", "b"]);
});

for (const upgrades of ["cut in mid-run", "refused"]) {
  test(`state arrives through a proxy with a path prefix when websockets are ${upgrades}`, async ({
    page,
    context,
    launch,
    serve,
  }) => {
    const sockets = [];
    const resumed = [];
    const target = () => new URL(server.url);
    const rewrite = (request) => ({
      path: request.url.replace(/^\/flows/, ""),
      headers: { ...request.headers, host: target().host },
    });
    const proxy = await serve((request, response) => {
      const onward = forward(server.url, { method: request.method, ...rewrite(request) }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      request.pipe(onward.on("error", () => response.destroy()));
    });
    proxy.on("upgrade", (request, socket) => {
      socket.on("error", () => {});
      if (upgrades === "refused") return socket.end("HTTP/1.1 400 Bad Request\r\n\r\n");
      const { path, headers } = rewrite(request);
      if (/after=/.test(path)) resumed.push(path);
      const onward = connect(target().port, "127.0.0.1").on("error", () => socket.destroy());
      onward.write(
        `GET ${path} HTTP/1.1\r\n${Object.entries(headers)
          .map(([name, value]) => `${name}: ${value}\r\n`)
          .join("")}\r\n`,
      );
      socket.pipe(onward).pipe(socket.setTimeout(2000, () => socket.destroy()));
      sockets.push(socket);
    });
    const held = [];
    const mock = await serve((_, response) => held.push(response));
    const url = `${proxy.url}/flows`;
    const server = await launch({ EMERALD_PUBLIC_URL: url });
    await server.signIn(context, url);
    await server.create(
      "proxied",
      [manual, { id: "get", type: "action:http", config: { url: mock.url } }],
      ["start get"],
    );

    await open(page, { url }, "proxied");
    await node(page, "HTTP request").click();
    await add(page, "Return");
    await saved(page);
    await run(page, "Running");
    await shows(node(page, "HTTP request"), "running");
    await expect.poll(() => held.length).toBe(1);
    for (const socket of sockets) socket.destroy();
    held[0].end();
    await shows(node(page, "HTTP request"), "completed");
    await shows(node(page, "Return"), "completed");
    if (upgrades !== "refused") await expect.poll(() => resumed.length).toBeGreaterThan(0);
  });
}

test("a page of another origin gets no live stream, and the log says what was expected", async ({
  page,
  server,
  serve,
}) => {
  const foreign = await serve((_, response) => response.end("another site"));
  await page.goto(foreign.url);
  const outcome = await page.evaluate(
    (url) =>
      new Promise((resolve) =>
        Object.assign(new WebSocket(url), { onopen: () => resolve("open"), onerror: () => resolve("refused") }),
      ),
    `${server.url.replace("http", "ws")}/api/v1/events`,
  );
  expect(outcome).toBe("refused");
  await expect.poll(() => server.log).toMatch(/expected/);
});
