// What is shown outlasts a reload, Back and a visit to another tab. Preferences are no part of that.
import type { Locator, Page } from "@playwright/test";

import { expect, goToTab, grid, open, rowOf, test } from "./page";

/** Runs `check` now, and after each way of leaving the tab and coming back. */
async function expectKept(page: Page, tab: string, check: () => Promise<void>) {
  await check();
  await goToTab(page, "Summary");
  await page.goBack();
  await check();
  await goToTab(page, "Summary");
  await goToTab(page, tab);
  await check();
  await page.reload();
  await check();
}

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

const scrollOf = (target: Locator) => target.evaluate((element) => element.scrollTop);

test("the roofline keeps its values, roofs, zoom and selected dot", async ({ page }) => {
  await open(page, "a.html", { tab: "roofline" });
  await button(page, "Total").click();
  await button(page, "SP").click();
  // A machine with one core offers no choice of threads.
  for (const threads of await page.getByLabel("Threads").all())
    await threads.selectOption({ index: 1 });
  const caption = await page.locator(".chart .caption").textContent();
  await rowOf(grid(page, "Dots"), "often").click();
  const dot = page.locator(".dot.selected");
  const unzoomed = (await dot.getAttribute("cx"))!;
  await page.getByRole("img", { name: "Roofline" }).press("+");
  await expect(dot).not.toHaveAttribute("cx", unzoomed);
  const x = (await dot.getAttribute("cx"))!;
  await expectKept(page, "Roofline", async () => {
    for (const name of ["Total", "SP"])
      await expect(button(page, name)).toHaveAttribute("aria-pressed", "true");
    await expect(page.locator(".chart .caption")).toHaveText(caption!);
    await expect(dot).toHaveAttribute("cx", x);
    await expect(page.locator(".analytics h2")).toHaveText("often");
  });
});

test("the survey keeps its searches, sorting, open rows and scroll position", async ({ page }) => {
  await open(page, "a.html", { tab: "survey" });
  const [list, tree] = [grid(page, "Bottom-up"), grid(page, "Top-down")];
  await list.getByRole("button", { name: "Calls" }).click();
  await page.getByLabel("Search the list").fill("solver");
  await rowOf(tree, "_start").click();
  await tree.press("*");
  await tree.evaluate((element) => (element.scrollTop = 240));
  await expect(page).toHaveURL(/top-down.scroll=\w+_240/);
  const rows = (await tree.getAttribute("aria-rowcount"))!;
  await expectKept(page, "Survey", async () => {
    await expect(list.locator("[aria-sort=descending]")).toHaveText("Calls");
    await expect(page.getByLabel("Search the list")).toHaveValue("solver");
    await expect(tree).toHaveAttribute("aria-rowcount", rows);
    await expect.poll(() => scrollOf(tree)).toBe(240);
  });
});

test("an open snippet stays open", async ({ page }) => {
  await open(page, "a.html", { tab: "access" });
  await grid(page, "Accesses").getByRole("row").filter({ hasText: "constant 8" }).click();
  await expectKept(page, "Memory access", () =>
    expect(page.locator(".snippet [aria-current]")).toContainText("i += stride"),
  );
});

test("the timeline keeps its zoom and colours", async ({ page }) => {
  await open(page, "late.html", { tab: "timeline" });
  const lanes = page.locator(".timelines");
  const whole = (await lanes.getAttribute("data-view"))!;
  await button(page, "Functions").click();
  await lanes.press("+");
  await expect(lanes).not.toHaveAttribute("data-view", whole);
  const view = (await lanes.getAttribute("data-view"))!;
  await expectKept(page, "Timeline", async () => {
    await expect(lanes).toHaveAttribute("data-view", view);
    await expect(button(page, "Functions")).toHaveAttribute("aria-pressed", "true");
  });
});

test("Back undoes a step in the call graph, and leaves the theme alone", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "light" });
  await open(page, "a.html", { tab: "profile", profile: "graph" });
  const expectAt = (name: string) =>
    expect(page.getByText(`their work under ${name}`)).toBeVisible();
  await rowOf(grid(page, "Functions"), "main").click();
  await rowOf(grid(page, "Callees"), "helper").dblclick();
  await expectAt("helper");
  await page.keyboard.press("Enter");
  await expectAt("descend");
  await expect(grid(page, "Callees")).toBeFocused();
  const url = page.url();
  await page.getByTitle("Light or dark").click();
  expect(page.url()).toBe(url);
  for (const name of ["helper", "main"]) {
    await page.goBack();
    await expectAt(name);
  }
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("a URL that is mistyped, or of another result, still opens every tab", async ({ page }) => {
  const nonsense = {
    "roofline.zoom": "0_NaN_1e999",
    "roofline.threads": "-1",
    "roofline.precisions": "quad",
    "survey.bottom-up.sort": "nothing.up",
    "survey.total_time.zoom": "99999999",
    "survey.list.split": "-500",
    "access.access": "99999999",
    "timeline.view": "5_-5",
    "timeline.lane": "7_7",
    tree: "total_time",
    line: "nowhere.c:1",
  };
  await open(page, "a.html", nonsense);
  for (const tab of await page.locator("header [role=tab]").all()) {
    await tab.click();
    await expect(page.locator("main > *").first()).toBeVisible();
  }
});
