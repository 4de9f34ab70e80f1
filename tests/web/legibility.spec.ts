// In a small window nothing overflows, rows can be told apart, and all text has enough contrast.
import type { Page } from "@playwright/test";

import { expect, grid, idOf, open, test } from "./page";

test.beforeEach(({ page }) => page.setViewportSize({ width: 1280, height: 720 }));

/** What can be read of each row's name. A text that its box clips is an error. */
const labelsIn = (page: Page, name: string) =>
  grid(page, name)
    .locator("[role=rowheader]")
    .evaluateAll((headers) =>
      headers.map((header) => {
        const boxes = [header, ...header.parentElement!.querySelectorAll(".label, .label > span")];
        const isClipped = boxes.some((box) => box.scrollWidth > box.clientWidth + 1);
        return isClipped ? "clipped" : header.textContent!;
      }),
    );

test("lines and template arguments survive in narrow grids", async ({ page }) => {
  const grids = [
    ["Bottom-up", { tab: "survey", pane: "source", "survey.kind": "loop" }, "Search the list"],
    ["Dots", { tab: "roofline" }, "Search the dots"],
    ["Sites", { tab: "access" }, "Search the sites"],
    ["Loops", { tab: "dependencies" }, "Search the loops"],
  ] as const;
  for (const [name, state, box] of grids) {
    await open(page, "alike.html", state);
    await page.getByLabel(box).fill("checkerboard loop");
    const lines = async () => (await labelsIn(page, name)).map((text) => text.slice(-3)).sort();
    await expect.poll(lines, name).toEqual([":28", ":29", ":30", ":31"]);
  }
  await open(page, "alike.html", { tab: "access" });
  expect(await labelsIn(page, "Accesses")).not.toContain("clipped");
  await open(page, "alike.html", { tab: "profile", profile: "graph" });
  await page.getByLabel("Search functions").fill("reconstruct_interface_values");
  const orders = async () =>
    (await labelsIn(page, "Functions")).map((text) => /\d/.exec(text)?.[0]).sort();
  await expect.poll(orders).toEqual([..."0123456789"]);
});

/** The texts in view whose contrast is below 4.5:1, by the formula of WCAG 2. */
function faintTexts(): string[] {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })!;
  const known = new Map<string, number>();
  const luminance = (layers: string[]) => {
    if (known.has(layers.join())) return known.get(layers.join())!;
    for (const colour of layers) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data]
      .map((byte) => byte / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    known.set(layers.join(), 0.2126 * r + 0.7152 * g + 0.0722 * b);
    return known.get(layers.join())!;
  };
  const faint: string[] = [];
  const texts = document.createTreeWalker(document.getElementById("app")!, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const element = texts.currentNode.parentElement!;
    if (!texts.currentNode.textContent!.trim() || element.tagName === "title") continue;
    const bar = element.parentElement!.querySelector(":scope > .fill");
    const behind = bar ? [getComputedStyle(bar).backgroundColor] : [];
    for (let at: Element | null = element; at; at = at.parentElement)
      behind.unshift(getComputedStyle(at).backgroundColor);
    const ink = getComputedStyle(element)[element instanceof SVGElement ? "fill" : "color"];
    const [x, y] = [luminance(behind) + 0.05, luminance([...behind, ink]) + 0.05];
    if (Math.max(x / y, y / x) < 4.5) faint.push(`${element.textContent} (${x / y})`);
  }
  return faint;
}

for (const file of ["a.html", "jobs.html"]) {
  test(`every tab of ${file} fits its window, and has contrast in both themes`, async ({
    page,
  }) => {
    await open(page, file, { selected: file === "a.html" ? idOf("a", "sweep") : "" });
    for (const tab of await page.locator("header [role=tab]").all()) {
      await tab.click();
      const name = await tab.innerText();
      for (const theme of ["light", "dark"]) {
        await page.evaluate((own) => (document.documentElement.dataset.theme = own), theme);
        expect(await page.evaluate(faintTexts), `${name}, ${theme}`).toEqual([]);
      }
      const size = () => [
        document.documentElement.scrollWidth,
        document.documentElement.scrollHeight,
      ];
      expect(await page.evaluate(size), name).toEqual([1280, 720]);
    }
  });
}
