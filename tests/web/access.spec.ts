import { cli, expect, expectSame, grid, open, read, rowOf, test, valueOf } from "./page";

test("sites and their problems lead to the source", async ({ page }) => {
  await open(page, "a.html", { tab: "access" });
  const sites = cli("report a --view locality");
  expectSame(await read(grid(page, "Sites")), sites, ["name", "footprint", "percent_line_used"]);
  const problems = cli("report a --view access");
  const accesses = grid(page, "Accesses");
  const numbered = problems.map((row) => ({ ...row, name: row.id }));
  expectSame(await read(accesses), numbered, ["name", "count"]);

  const strided = problems.find((row) => row.function === "strided" && row.variable === "field")!;
  const site = rowOf(grid(page, "Sites"), String(strided.site));
  await expect(site.getByRole("img")).toHaveAttribute("aria-label", /100% constant/);
  await site.click();
  await expect(accesses.locator("[data-row]")).toHaveCount(
    problems.filter((row) => row.site_id === strided.site_id).length,
  );
  const row = rowOf(accesses, String(strided.id));
  await expect(row.locator("> div")).toHaveText([
    `${strided.id}solver.c:${strided.line}`,
    /^Constant stride.*constant 8$/,
    "read",
    /./,
    "field",
    `stridedsolver.c:${strided.line}`,
  ]);
  await row.click();
  await expect(page.locator(".snippet [aria-current]")).toContainText("i += stride");
  await row.dblclick();
  await expect(page.locator(".listing [aria-current] .number")).toHaveText(String(strided.line));
});

test("accesses stay paired when their counts change places", async ({ page }) => {
  await open(page, "either.html", { tab: "access", op: "B-A" });
  const change = (variable: string) =>
    valueOf(page.locator(`[data-row]:has([title=${variable}])`), "count");
  await expect(change("early")).toHaveAttribute("data-value", "700");
  await expect(change("late")).toHaveAttribute("data-value", "-700");
});

test("advice is the command line's", async ({ page }) => {
  await open(page, "a.html", { tab: "advice" });
  const findings = cli("report a --view advice").map((row) =>
    String(row.evidence).replaceAll("`", ""),
  );
  expect(findings.length).toBeGreaterThan(0);
  await expect(page.locator(".findings li")).toContainText(findings);
});
