import { readFileSync } from "node:fs";

import { cli, expect, expectSame, grid, open, read, test } from "./page";

test("dots lie where the command line says, under the machine's roofs", async ({ page }) => {
  await open(page, "a.html", { tab: "roofline" });
  const rows = cli("report a --view roofline");
  expectSame(await read(grid(page, "Dots")), rows, [
    "name",
    "time",
    "gflops",
    "percent_of_attainable",
  ]);
  await expect(page.locator(".dot")).toHaveCount(rows.filter((row) => row.gflops).length);

  // The ticks of 0.1 and 1 give the scale.
  const [hottest] = rows;
  const tick = (text: string) =>
    page
      .locator(".axes g:has(text[y='18'])")
      .filter({ has: page.getByText(text, { exact: true }) })
      .evaluate((element: SVGGElement) => element.transform.baseVal[0].matrix.e);
  const [tenth, one] = [await tick("0.1"), await tick("1")];
  const dot = page.locator(`[data-dot=${hottest.id}] .dot`);
  const x = Number(await dot.getAttribute("cx"));
  expect(10 ** ((x - one) / (one - tenth))).toBeCloseTo(Number(hottest.intensity), 4);

  await page.locator(`[data-dot=${hottest.id}]`).dispatchEvent("pointerenter");
  await expect(page.getByRole("tooltip")).toContainText(
    `${Number(hottest.percent_of_roof).toFixed(1)}% of ${hottest.roof}`,
  );
  const levels = rows.filter((row) => row.gflops && row.l2_intensity);
  expect(levels.length).toBeGreaterThan(0);
  await page.locator(`[data-dot=${levels[0].id}]`).dispatchEvent("click");
  await expect(page.locator(`[data-dot=${levels[0].id}] [data-level=L2]`)).toHaveCount(1);

  const roofs = cli("roofs").filter((roof) => roof.threads === 1);
  const count = (precision: string | null) =>
    roofs.filter((roof) => roof.precision === precision).length;
  await page.getByRole("button", { name: "All roofs" }).click();
  await expect(page.locator(".roof")).toHaveCount(count(null) + count("DP"));
  await page.getByRole("button", { name: "SP", exact: true }).click();
  await expect(page.locator(".roof")).toHaveCount(roofs.length);

  await page.getByRole("button", { name: "Total" }).click();
  await expect(
    page.locator(
      `[data-dot=${
        cli("report a --view bottom-up --of main").find((row) => row.name === "main")!.id
      }]`,
    ),
  ).toHaveCount(1);
});

test("the chart zooms, pans and is saved", async ({ page }) => {
  await open(page, "a.html", { tab: "roofline" });
  const dot = page.locator(".dot").first();
  const chart = page.getByRole("img", { name: "Roofline" });
  const x = (await dot.getAttribute("cx"))!;
  await chart.hover({ position: { x: 100, y: 100 } });
  await page.mouse.wheel(0, -300);
  await expect(dot).not.toHaveAttribute("cx", x);
  await page.getByRole("button", { name: "Reset zoom" }).click();
  await expect(dot).toHaveAttribute("cx", x);
  await chart.press("ArrowLeft");
  await expect.poll(async () => Number(await dot.getAttribute("cx"))).toBeCloseTo(Number(x) + 40);

  const saved = async (name: string) => {
    const download = page.waitForEvent("download");
    await page.getByRole("button", { name }).click();
    const file = await download;
    expect(file.suggestedFilename()).toBe(`a-roofline-self-DP-1-thread.${name.toLowerCase()}`);
    return readFileSync(await file.path());
  };
  const svg = (await saved("SVG")).toString();
  for (const text of [
    "Roofline of",
    "Arithmetic intensity",
    "its area is its time",
    "L2, modelled",
  ])
    expect(svg).toMatch(new RegExp(`<text[^>]*>[^<]*${text}`));
  expect(svg).not.toContain("var(");
  expect((await saved("PNG")).readUInt32BE(16)).toBe(3 * Number(await chart.getAttribute("width")));
});
