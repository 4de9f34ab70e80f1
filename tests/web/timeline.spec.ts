import { type Page } from "@playwright/test";

import { cli, expect, open, test } from "./page";

const viewOf = async (page: Page) =>
  (await page.locator(".timelines").getAttribute("data-view"))!.split(" ").map(Number) as [
    number,
    number,
  ];

const pane = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

/** The point of a lane at a time in seconds, while the whole run is in view. */
async function pointAt(page: Page, lane: number, seconds: number) {
  const box = (await page.getByRole("img", { name: "Lanes" }).boundingBox())!;
  const [, end] = await viewOf(page);
  return [box.x + (box.width * seconds * 1e9) / end, box.y + 40 * lane + 20] as const;
}

test("a click on a wait leads to its cause", async ({ page }) => {
  const wait = cli("report late --view timeline")
    .filter((row) => row.pattern === "late-sender")
    .sort((a, b) => Number(b.end) - Number(b.begin) - (Number(a.end) - Number(a.begin)))[0]!;
  await open(page, "late.html", { tab: "timeline" });
  await expect(page.locator(".names span")).toHaveText(["rank 0", "rank 1"]);
  const middle = await pointAt(page, 0, (Number(wait.begin) + Number(wait.end)) / 2);
  const [painted, waiting] = await page
    .locator(".plot canvas")
    .evaluate((canvas: HTMLCanvasElement, [x, y]) => {
      const box = canvas.getBoundingClientRect();
      const context = canvas.getContext("2d")!;
      const pixel = context.getImageData(x - box.x, y - box.y - 10, 1, 1).data;
      context.fillStyle = getComputedStyle(canvas).getPropertyValue("--series-6");
      context.fillRect(0, 0, 1, 1);
      return [[...pixel], [...context.getImageData(0, 0, 1, 1).data]];
    }, middle);
  expect(painted).toEqual(waiting);
  await page.mouse.click(...middle);
  const profile = pane(page, "Profile of the span");
  await expect(profile).toContainText("Why rank 0 waited (late-sender): stall.");
  await expect(profile).toContainText("of rank 1");
  await expect(profile.locator("tr").first()).toContainText("nanosleep (blocked)");
});

test("the lanes zoom and pan, and the chart selects a span", async ({ page }) => {
  await open(page, "late.html", { tab: "timeline" });
  const [, end] = await viewOf(page);
  const [x, y] = await pointAt(page, 0, end / 2e9);
  await page.mouse.move(x, y);
  await page.mouse.wheel(0, -400);
  await expect.poll(async () => (await viewOf(page))[0]).toBeGreaterThan(0.3 * end);
  const before = await viewOf(page);
  await page.mouse.down();
  await page.mouse.move(x - 100, y);
  await page.mouse.up();
  const after = await viewOf(page);
  expect(after[0]).toBeGreaterThan(before[0]);
  expect(after[1] - after[0]).toBeCloseTo(before[1] - before[0]);

  const chart = (await page.locator(".counts").boundingBox())!;
  await page.mouse.move(chart.x + chart.width / 4, chart.y + 10);
  await page.mouse.down();
  await page.mouse.move(chart.x + chart.width / 2, chart.y + 10);
  await page.mouse.up();
  await page.getByRole("button", { name: "Span" }).click();
  const span = await viewOf(page);
  expect((span[1] - span[0]) / (after[1] - after[0])).toBeCloseTo(0.25, 2);
});

test("a comparison has both timelines on one scale, with their efficiencies", async ({ page }) => {
  await open(page, "jobs.html", { tab: "timeline" });
  const ticks = (side: number) => page.locator(`.lanes[data-side="${side}"] .ruler span`);
  await expect(ticks(1)).toHaveText(await ticks(0).allTextContents());
  await expect(page.locator(".names span")).toHaveCount(3 + 2);
  const cells = pane(page, "Efficiency").locator('tr[data-name="Load balance"] td');
  for (const [side, name] of ["job", "pair"].entries()) {
    const shown = Number.parseFloat((await cells.nth(side + 1).textContent())!);
    expect(shown).toBeCloseTo(
      100 * Number(cli(`report ${name} --view efficiency`)[0]!.load_balance),
      0,
    );
  }
});
