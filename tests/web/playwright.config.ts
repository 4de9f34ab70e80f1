// test_page.py runs these tests, in the folder where it has made the results and their pages.
import { resolve } from "node:path";

import { defineConfig } from "@playwright/test";

export default defineConfig({
  outputDir: resolve("playwright"),
  reporter: "list",
  workers: 1,
  // Only a hang should reach these, however busy the machine is.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  use: {
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
});
