import { cli, expect, grid, open, read, test, valueOf } from "./page";

test("the summary opens first, with the totals and the hottest loop", async ({ page }) => {
  await open(page, "a.eaves/report.html");
  const [summary] = cli("report a");
  for (const key of ["elapsed", "time", "flop", "bytes", "instructions"]) {
    await expect(valueOf(page.locator(".totals"), key)).toHaveAttribute(
      "data-value",
      String(summary[key]),
    );
  }
  const [hottest] = cli("report a --view roofline");
  const { name, time, flop, gflops } = hottest;
  expect(await read(grid(page, "Hottest loops"))).toContainEqual(
    expect.objectContaining({ name, time, flop, gflops }),
  );
  await page.locator(`[data-dot=${hottest.id}] .dot`).dispatchEvent("click");
  await expect(page).toHaveURL(new RegExp(`tab=roofline&selected=${hottest.id}`));
  await page.goBack();
  await expect(page.locator(".totals")).toBeVisible();
});

test("the summary of a job leads with its efficiency and its causes of waiting", async ({
  page,
}) => {
  await open(page, "late.html");
  const balance = page.locator(".efficiency dl div", { hasText: "Load balance" }).locator("dd");
  expect(Number.parseFloat((await balance.textContent())!)).toBeCloseTo(
    100 * Number(cli("report late --view efficiency")[0]!.load_balance),
    0,
  );
  await expect(page.getByRole("list", { name: "Causes of waiting" })).toContainText("stall");
  await page.getByRole("button", { name: "Show the timeline" }).click();
  await expect(page.locator(".timelines")).toBeVisible();
});

test("markup in arguments and source stays text", async ({ page }) => {
  await open(page, "a.html");
  await expect(page.locator("h1")).toContainText("</script><img src=x");
  await page.keyboard.press("3");
  await page.getByRole("tab", { name: "Source" }).click();
  await expect(page.locator(".listing")).toContainText("// <b>secret</b></script>");
  await expect(page.locator("img")).toHaveCount(0);
  await expect(page).toHaveTitle("a.eaves · Eaves");
});

test("a tab without data names the command that collects it", async ({ page }) => {
  await open(page, "job.html", { tab: "access" });
  await expect(page.locator(".empty code")).toContainText("eaves run -- ");
  await open(page, "bare.html", { tab: "profile", profile: "messages" });
  await expect(page.locator(".empty code")).toContainText("mpirun");
  await open(page, "bare.html", { tab: "survey", pane: "source" });
  await expect(page.locator(".empty")).toContainText("--no-source");
});

test("the theme follows the system until it is chosen", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await open(page, "a.html", { tab: "nonsense", selected: "F99999999", context: "moreX" });
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await page.getByTitle("Light or dark").click();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "light");
  for (const key of "2345687") await page.keyboard.press(key);
  await expect(page.getByRole("tab", { name: "Advice" })).toHaveAttribute("aria-selected", "true");
});
