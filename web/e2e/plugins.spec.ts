import { join } from "node:path";
import { audit } from "./support/audit";
import { button, expect, field, manual, pane, test } from "./support/fixtures";
import { root } from "./support/programs.mjs";

test("a plugin is installed, configured from its form and its panel, restricted and removed", async ({
  page,
  server,
}) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto(`${server.url}/settings/plugins`);
  await button(page, "Install a plugin").click();
  await field(page, "Source").fill(join(root, "examples/plugins/gatekeeper"));
  await button(page, "Install").click();

  const panel = page.frameLocator("iframe[title=Gatekeeper]");
  await expect(panel.getByRole("textbox")).toHaveValue("payroll");
  await expect(panel.locator("html")).toHaveCSS("--bg", "rgb(22, 25, 28)");
  await panel.getByRole("textbox").fill("salary");
  await button(panel, "Save").click();
  await expect(page.getByText("Gatekeeper: Saved")).toBeVisible();
  await expect(field(page, "Forbidden word")).toHaveText("salary");
  await field(page, "Forbidden word").fill("bonus");
  await button(page, "Save settings").click();
  await expect(page.getByText("Settings saved")).toBeVisible();
  expect((await server.api("GET", "plugins/gatekeeper/settings")).values).toEqual({ forbidden: "bonus" });

  await server.create("counted", [manual]);
  await server.publish("counted");
  await server.api("POST", "pipelines/counted/runs", {});
  await expect(pane(page, "Log")).toContainText("counted completed");
  await button(page, "Verify").click();
  await audit(page, "plugin", page.getByText("SHA-256"));
  await button(page, "Update").click();
  await expect(page.getByText("Plugin updated")).toBeVisible();
  await expect(page.getByText("SHA-256")).toBeHidden();
  await expect(panel.getByRole("textbox")).toHaveValue("bonus");

  await page.getByLabel("ui:panel").selectOption("deny");
  await expect(page.getByRole("listitem").filter({ hasText: "ui:panel" })).toContainText("Withheld");
  await button(page, "Disable").click();
  await expect(page.getByText("Disabled", { exact: true })).toBeVisible();
  await button(page, "Remove").click();
  await button(page.getByRole("dialog"), "Remove").click();
  await expect(page.getByText("No plugins yet")).toBeVisible();
});
