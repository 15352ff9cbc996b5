import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { audit } from "./support/audit";
import {
  button,
  centre,
  expect,
  field,
  node,
  pane,
  pick,
  pull,
  run,
  saved,
  shows,
  test,
  wire,
} from "./support/fixtures";
import { root } from "./support/programs.mjs";

const SECRET = "tok-9f3c-never-shown";

test("a new user follows the plugin tutorial", async ({ page, launch, serve }, info) => {
  test.slow();
  const source = join(root, "examples/plugins/hello-http");
  const plugins = info.outputPath("plugins");
  cpSync(join(source, "plugin.json"), join(plugins, "hello-http/plugin.json"));
  execFileSync("go", ["build", "-o", join(plugins, "hello-http/bin/hello-http"), "."], { cwd: source });

  const received = [];
  const api = await serve((request, response) => {
    received.push(request.headers.authorization);
    response.writeHead(request.url === "/missing" ? 404 : 200, { "Content-Type": "application/json" });
    response.end(JSON.stringify({ greeting: "hello", echoed: request.headers.authorization }));
  });
  const server = await launch({ EMERALD_ADMIN_TOKEN: "", EMERALD_PLUGINS_DIR: plugins });
  const frames = [];
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => frames.push(payload)));

  await expect.poll(() => server.log).toContain("/setup?token=");
  await page.goto(server.log.match(/http\S+\/setup\?token=\S+/)[0]);
  await page.getByLabel("Username").fill("ada");
  await page.getByLabel("Password").fill("correct horse battery");
  await button(page, "Create admin").click();

  await page.getByRole("link", { name: "Settings" }).click();
  await button(page, "New secret").click();
  await field(page, "Name").fill("api_token");
  await field(page, "Value").fill(SECRET);
  await button(page, "Save secret").click();
  await expect(pane(page, "Secrets")).toContainText("{{secret.api_token}}");
  await page.getByRole("link", { name: "Plugins" }).click();
  await expect(page.getByRole("listitem").filter({ hasText: "Hello HTTP" })).toContainText("Ready");

  await page.getByRole("link", { name: "Pipelines" }).click();
  await button(page, "New pipeline").click();
  await field(page, "Name").fill("Fetch");
  await button(page, "Create").click();
  const palette = page.getByLabel("Node palette").and(page.getByRole("complementary"));
  await button(palette, "Manual").click();
  await palette.getByRole("searchbox").fill("Fetch JSON");
  await button(
    palette.getByRole("group", { name: "Actions" }).getByRole("group", { name: "Requests" }),
    "Fetch JSON",
  ).click();
  await expect(wire(page, "Manual to Fetch JSON")).toBeAttached();

  const [x, y] = await centre(node(page, "Fetch JSON"));
  for (const [pin, dy] of [
    ["success", -120],
    ["error", 120],
  ]) {
    await pull(page, "Fetch JSON", pin, [x + 170, y + dy]);
    await page.mouse.up();
    await pick(page, "Return");
  }
  await node(page, "Fetch JSON").dblclick();
  await field(page, "URL").fill(`${api.url}/data`);
  await field(page, "Bearer Token").fill("<<secret.api_token>>");
  await saved(page);

  const id = await run(page);
  await shows(wire(page, "Fetch JSON (Success) to Return"), "taken");
  await shows(wire(page, "Fetch JSON (Error) to Return 2"), "skipped");
  await shows(node(page, "Return"), "completed");
  await shows(node(page, "Return 2"), "skipped");
  await expect(pane(page, "Output")).toContainText('"hello"');
  expect(received).toEqual([`Bearer ${SECRET}`]);

  await button(pane(page, "Output"), "Details").click();
  await expect(pane(page, "Rendered config")).toContainText("bearerToken");
  const record = await (await page.request.get(`${server.url}/api/v1/runs/${id}`)).text();
  expect(record).toContain("echoed");
  for (const text of [record, await page.content(), frames.join(), server.log]) expect(text).not.toContain(SECRET);

  await field(page, "URL").fill(`${api.url}/missing`);
  await run(page);
  await shows(wire(page, "Fetch JSON (Error) to Return 2"), "taken");
  await shows(node(page, "Return"), "skipped");

  await button(page, "Account: ada").click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await audit(page, "sign-in", button(page, "Sign in"));
  await page.getByLabel("Username").fill("ada");
  await page.getByLabel("Password").fill("correct horse battery");
  await button(page, "Sign in").click();
  await expect(page.getByRole("row", { name: /Fetch/ })).toContainText("Completed");
});
