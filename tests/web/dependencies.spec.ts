import { cli, expect, grid, open, rowOf, test } from "./page";

test("a loop's verdict leads to both ends of its dependence", async ({ page }) => {
  await open(page, "a.html", { tab: "dependencies" });
  const loops = cli("report a --view dependencies");
  const bound = loops.find((row) => row.verdict === "reduction" && row.function === "strided")!;
  const row = rowOf(grid(page, "Loops"), String(bound.name));
  await expect(row.locator("[data-key=verdict]")).toHaveText("reduction");
  await row.click();

  const details = page.locator(".dependences");
  await expect(details.locator("dl")).toContainText(String(bound.parallel_pragma));
  await expect(details.locator("h3").first()).toHaveText(String(bound.dependence));
  for (const end of ["source", "sink"]) {
    await expect(details.locator(`[data-end=${end}] [aria-current]`).first()).toContainText("+=");
  }
});
