// Opens pages, reads what their grids show, and asks the command line for the same.
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

import { test as base, expect, type Locator, type Page } from "@playwright/test";

export { expect };

export type Row = Record<string, string | number | boolean | string[] | null>;

/** Fails a test in which the page logs an error or asks for anything but itself. */
export const test = base.extend<object, { tab: { page: Page; faults: string[] } }>({
  // All tests share one, since starting it costs more than most of them.
  tab: [
    async ({ browser }, use) => {
      const page = await browser.newPage();
      const faults: string[] = [];
      page.on("pageerror", (error) => faults.push(String(error)));
      page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
      page.on("request", (request) => {
        const isOwn = request.isNavigationRequest() || request.url().startsWith("data:");
        if (!isOwn) faults.push(request.url());
      });
      await use({ page, faults });
    },
    { scope: "worker" },
  ],
  page: async ({ tab }, use) => {
    await tab.page.setViewportSize({ width: 1920, height: 1200 });
    await use(tab.page);
    await tab.page.evaluate(() => localStorage.clear());
    expect(tab.faults.splice(0)).toEqual([]);
  },
});

let visits = 0;

export async function open(page: Page, file: string, state: Record<string, string> = {}) {
  // A new query makes it load afresh, where a new fragment alone would not.
  await page.goto(`${pathToFileURL(resolve(file))}?${++visits}#${new URLSearchParams(state)}`);
  await expect(page.getByRole("tablist", { name: "Report" })).toBeVisible();
}

function json(words: string) {
  const all = [...words.split(" "), "--format", "json"];
  return JSON.parse(execFileSync(process.env.EAVES!, all, { encoding: "utf8", maxBuffer: 1e9 }));
}

/** The rows of `eaves WORDS --format json`. */
export const cli = (words: string): Row[] => json(words).rows;

export const notes = (words: string): string[] => json(words).notes;

export const named = (rows: Row[], name: string) => rows.find((row) => row.name === name)!;

export const idOf = (result: string, name: string) =>
  String(named(cli(`report ${result} --view bottom-up --of ${name}`), name).id);

export const goToTab = (page: Page, name: string) =>
  page.locator("header").getByRole("tab", { name }).click();

export const grid = (page: Page, name: string) => page.locator(`.grid[aria-label="${name}"]`);

export const rowOf = (within: Locator, name: string) =>
  within.locator(`[role=row]:has([data-name="${name}"])`);

export const valueOf = (within: Locator, key: string) =>
  within.locator(`[data-key=${key}] .value`).first();

export const choose = (page: Page, name: string) =>
  page.locator("[role^=menuitem]").getByText(name, { exact: true }).click();

/** Every row of a grid, by scrolling through it. */
export function read(target: Locator): Promise<Row[]> {
  return target.evaluate(async (element) => {
    const rows: Row[] = [];
    const count = Number(element.ariaRowCount) - 1;
    for (element.scrollTop = 0; ;) {
      await new Promise(requestAnimationFrame);
      const next = () => element.querySelector(`[aria-rowindex="${rows.length + 2}"]`);
      for (let line = next(); line; line = next()) {
        const label = line.querySelector<HTMLElement>(".label")!;
        const row: Row = {
          name: label.dataset.name ?? label.textContent,
          depth: Number(line.ariaLevel) - 1,
        };
        for (const cell of line.querySelectorAll<HTMLElement>("[data-key]:has(.value)")) {
          const value = cell.querySelector<HTMLElement>(".value")!;
          const text = value.dataset.value || null;
          row[cell.dataset.key!] = text === null || isNaN(Number(text)) ? text : Number(text);
          row[`${cell.dataset.key}_is_noise`] = value.matches(".uncertain");
        }
        for (const words of line.querySelectorAll<HTMLElement>("[data-key] > .words"))
          row[words.parentElement!.dataset.key!] = words.title;
        rows.push(row);
      }
      element.scrollTop = rows.length < count ? rows.length * 24 : 0;
      if (rows.length >= count) return rows;
    }
  });
}

export async function expandAll(target: Locator) {
  await target.focus();
  await target.press("End");
  for (let isLast = false; !isLast;) {
    // From the last root upwards, so that each lies right above the one before.
    const row = target.locator("[aria-selected=true]");
    while ((await row.getAttribute("aria-level")) !== "1") await target.press("ArrowLeft");
    await target.press("*");
    isLast = (await row.getAttribute("aria-rowindex")) === "2";
    await target.press("ArrowUp");
  }
}

/** Holds two lists of rows equal in these keys, in any order, up to rounding in sums of times. */
export function expectSame(shown: Row[], expected: Row[], keys: string[]) {
  const plain = (value: Row[string]) =>
    typeof value === "number" ? Number(value.toFixed(9)) : value;
  const texts = (rows: Row[]) =>
    rows.map((row) => JSON.stringify(keys.map((key) => plain(row[key])))).sort();
  expect(expected.length).toBeGreaterThan(0);
  expect(texts(shown)).toEqual(texts(expected));
}
