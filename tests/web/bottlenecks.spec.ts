import { cli, expect, open, test } from "./page";

test("the bottlenecks tab has the command line's limits and evidence", async ({ page }) => {
  await open(page, "a.html", { tab: "bottlenecks" });
  const rows = cli("report a --view bottlenecks");
  await expect(page.locator(".account b")).toHaveText(rows.map((row) => String(row.limit_text)));
  await expect(page.locator(".account .note").first()).toHaveText(
    String(rows[0].evidence).replaceAll("`", ""),
  );
  await page.locator(".account .link").first().click();
  await expect(page.locator(".listing .chain")).toHaveCount(
    (rows[0].chain as unknown as unknown[]).length,
  );
});
