import { defineConfig } from "@playwright/test";
import { launchOptions } from "./e2e/support/programs.mjs";

export default defineConfig({
  testDir: "e2e",
  globalSetup: "./e2e/support/build.ts",
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: {
    launchOptions: launchOptions(),
    viewport: { width: 1440, height: 900 },
    actionTimeout: 15_000,
    permissions: ["clipboard-read", "clipboard-write"],
    screenshot: "only-on-failure",
  },
});
