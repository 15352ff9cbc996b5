import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";

// With SCREENSHOTS set to a folder, each screen is also saved there to be looked at.
const { SCREENSHOTS } = process.env;

/** Waits for a screen to be ready, and expects axe to find nothing serious on it. */
export async function audit(page, name, ready) {
  await expect(ready).toBeVisible();
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/${name}.png` });
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const found = serious.flatMap(({ id, nodes }) => nodes.map((each) => `${id}: ${each.html} ${each.failureSummary}`));
  expect.soft(found, name).toEqual([]);
}
