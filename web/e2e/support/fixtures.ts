import { once } from "node:events";
import { createServer } from "node:http";
import { test as base, expect } from "@playwright/test";
import { Server } from "./programs.mjs";

export { expect };

export const test = base.extend({
  /** Starts servers that end with the test. */
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  launch: async ({}, use) => {
    const servers = [];
    await use((env) => {
      servers.push(new Server(env));
      return servers.at(-1).start();
    });
    await Promise.all(servers.map((server) => server.remove()));
  },
  server: async ({ launch, context }, use) => {
    const server = await launch();
    await server.signIn(context);
    await use(server);
  },
  /** Starts loopback HTTP servers that end with the test. */
  // biome-ignore lint/correctness/noEmptyPattern: as above.
  serve: async ({}, use) => {
    const servers = [];
    await use(async (handler) => {
      const server = createServer(handler).listen(0, "127.0.0.1");
      servers.push(server);
      await once(server, "listening");
      return Object.assign(server, { url: `http://127.0.0.1:${server.address().port}` });
    });
    for (const server of servers) server.close().closeAllConnections();
  },
  /** Every test also fails on an uncaught error or a breach of the content security policy. */
  page: async ({ page }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
    await use(page);
    expect(faults).toEqual([]);
  },
});

export const manual = { id: "start", type: "trigger:manual" };
export const set = (id, values = {}) => ({ id, label: id, type: "logic:set", config: { values } });

export const node = (page, name) => page.getByRole("article", { name, exact: true });
export const wire = (page, name) => page.locator(`.react-flow__edge[aria-label="${name}"] .wire`);
export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const field = (scope, name) => scope.getByRole("textbox", { name, exact: true });
export const pane = (page, name) => page.getByRole("region", { name, exact: true });
export const saveState = (page) => page.getByLabel("Save state");
export const saved = (page) => expect(saveState(page)).toHaveText("Saved");
export const shows = (locator, state) => expect(locator).toHaveAttribute("data-state", state);

export async function open(page, server, id) {
  await page.goto(`${server.url}/pipelines/${id}`);
  await saved(page);
}

export async function centre(locator) {
  await expect(locator).toBeVisible();
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** Presses on a pin and pulls its wire to a point, without letting go. */
export async function pull(page, from, pin, to) {
  await page.mouse.move(...(await centre(node(page, from).locator(`[data-handleid="pin:${pin}"]`))));
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 4 });
}

/** Chooses from the search list that is open. */
export async function pick(page, text) {
  await expect(page.getByRole("dialog").getByRole("combobox").first()).toBeFocused();
  await page.keyboard.insertText(text);
  await expect(page.getByRole("dialog").locator("[cmdk-item][aria-selected=true]")).toContainText(text);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
}

/** Starts a run in the editor and waits until that run, not an earlier one, has the status. */
export async function run(page, status = "Completed", start = () => button(page, "Run").click()) {
  const before = page.url();
  await start();
  await page.waitForURL((url) => url.href !== before);
  const id = new URL(page.url()).searchParams.get("run");
  await expect(page.getByRole("link", { name: "Open run" })).toHaveAttribute("href", new RegExp(`${id}$`));
  await expect(pane(page, "Shown run")).toContainText(status);
  return id;
}
