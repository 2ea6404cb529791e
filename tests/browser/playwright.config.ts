import { defineConfig } from "@playwright/test";
import { launchOptions, onPath } from "./support/chromium";

export default defineConfig({
  outputDir: "../../build/browser-tests",
  reporter: "list",
  forbidOnly: true,
  workers: 2,
  // Generous, for a loaded machine: nothing here waits without a condition.
  timeout: 180_000,
  expect: { timeout: 45_000 },
  use: { viewport: { width: 1280, height: 860 }, screenshot: "only-on-failure" },
  projects: [
    { name: "chromium", use: { launchOptions } },
    {
      name: "firefox",
      grep: /@firefox/,
      // This channel drives a stock Firefox, over WebDriver BiDi.
      use: {
        browserName: "firefox",
        channel: "moz-firefox",
        launchOptions: { executablePath: onPath("firefox-esr") ?? onPath("firefox") },
      },
    },
  ],
});
