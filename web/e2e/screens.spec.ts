import { audit } from "./support/audit";
import { button, expect, field, pane, run, saved, test } from "./support/fixtures";

for (const [colorScheme, width, height] of [
  ["light", 1280, 800],
  ["dark", 1920, 1080],
]) {
  test(`from the gallery to settings, every screen passes axe in ${colorScheme}`, async ({ page, server, launch }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height });
    const check = (name, ready) => audit(page, `${name}-${colorScheme}`, ready);
    const go = (name) => page.getByRole("link", { name }).first().click();
    const examples = (await server.api("GET", "examples")).items;
    const { document } = examples.find((example) => example.document.id === "order-tiers");

    await page.goto(server.url);
    await check("gallery", page.getByText("Runs at once").first());
    await button(page, `Open ${document.name}`).click();
    await saved(page);
    await run(page);
    await check("editor", pane(page, "Shown run"));
    await page.locator(".node-card").nth(2).dblclick();
    await check("inspector", pane(page, "Output").getByRole("searchbox"));
    await page.keyboard.press("Escape");
    await page.keyboard.press("a");
    await check("picker", page.getByRole("dialog"));
    await page.keyboard.press("Escape");
    await page.keyboard.press("?");
    await check("shortcuts", page.getByRole("dialog", { name: "Keyboard shortcuts" }));
    await page.keyboard.press("Escape");
    await button(page, "Publish").click();
    await page.keyboard.press("Enter");
    await expect(page.getByText("Published v1")).toBeVisible();
    await go("Open run");
    await page.getByLabel("Timeline").getByRole("button").nth(1).click();
    await check("run", pane(page, "Output").getByRole("searchbox"));
    await go("History");
    await check("history", page.getByLabel("Changes"));

    const ask = {
      id: "ask",
      type: "logic:approval",
      config: { title: "Refund 40 EUR?", message: "Order 1042 arrived damaged." },
    };
    await server.create("refund", [{ id: "start", type: "trigger:manual" }, ask], ["start ask"]);
    await server.publish("refund");
    await server.api("POST", "pipelines/refund/runs", {});
    await go("Approvals");
    await check("approvals", button(page, "Approve"));
    await go("Runs");
    await check("runs", page.getByRole("row", { name: /refund/ }));
    await go("Pipelines");
    await page.getByRole("searchbox").fill("refund");
    await expect(page.getByRole("row")).toHaveCount(2);
    await page.getByRole("searchbox").fill("");
    await check("home", page.getByRole("figure", { name: "Runs" }).getByText("1", { exact: true }));
    await go("Settings");
    await button(page, "New token").click();
    await field(page, "Name").fill("Deploy");
    await page.keyboard.press("Enter");
    await check("security", page.getByText("Copy this token now"));
    const headers = { Authorization: `Bearer ${await pane(page, "API tokens").locator("code").textContent()}` };
    expect((await fetch(`${server.url}/api/v1/pipelines`, { headers })).status).toBe(200);
    await go("Plugins");
    await check("plugins", page.getByText("No plugins yet"));

    await page.goto(`${(await launch({ EMERALD_ADMIN_TOKEN: "" })).url}/setup?token=wrong`);
    await check("setup", button(page, "Create admin"));
  });
}
