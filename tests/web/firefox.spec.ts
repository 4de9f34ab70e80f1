// A smoke test in the Firefox of the system. Playwright's usual driver needs a patched build, so this
// takes the one for WebDriver BiDi.
import * as playwright from "@playwright/test";

import { expect, goToTab, grid, open, rowOf, valueOf } from "./page";

const firefox = (playwright as unknown as { _bidiFirefox: playwright.BrowserType })._bidiFirefox;

playwright.test("every tab opens in Firefox, and keeps its state", async () => {
  const browser = await firefox.launch({
    executablePath: process.env.FIREFOX,
    args: [],
    firefoxUserPrefs: { "network.dns.disabled": true },
  });
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  await open(page, "a.html");
  const landmarks = {
    Summary: ".totals",
    Roofline: ".dot.selected",
    "Memory access": ".severity",
    Dependencies: ".dependences dl",
    "Function profile": "[data-name=sweep]",
    Advice: ".findings li",
    Timeline: ".lanes canvas",
    Bottlenecks: ".account",
    Survey: ".analytics",
  };
  for (const [name, selector] of Object.entries(landmarks)) {
    await goToTab(page, name);
    await expect(page.locator(selector).first(), name).toBeVisible();
    expect(await page.evaluate(() => document.documentElement.scrollHeight), name).toBe(720);
  }
  await page.getByLabel("Search the list").fill("often");
  await rowOf(grid(page, "Bottom-up"), "often").click();
  await page.reload();
  await expect(valueOf(page.locator(".analytics"), "total_flop")).toHaveAttribute(
    "data-value",
    String(3000 * 2 ** 15 + 1),
  );
  expect(faults).toEqual([]);
  await browser.close();
});
