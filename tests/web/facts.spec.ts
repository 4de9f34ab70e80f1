// The page says what the command line does, where a shortcut in drawing could hide or bend it.
import { cli, expect, goToTab, grid, idOf, open, read, rowOf, test, valueOf } from "./page";

test("an access of mixed strides has the sign of the worst", async ({ page }) => {
  await open(page, "alike.html", { tab: "access" });
  await page.getByLabel("Search the accesses").fill("mostly_unit irregular");
  const stride = grid(page, "Accesses").locator("[data-key=pattern]");
  // Every fourth index jumps.
  await expect(stride).toHaveText(/unit, 2[45](\.\d)?% irregular$/);
  await expect(stride.getByRole("img")).toHaveAttribute("aria-label", /^In part. Irregular/);
});

test("no two accesses look the same", async ({ page }) => {
  await open(page, "alike.html", { tab: "access" });
  await page.getByLabel("Search the accesses").fill("left[i]");
  const rows = grid(page, "Accesses").locator("[data-row]");
  await expect(rows).toHaveCount(2);
  const looks = (await rows.allTextContents()).map((text) => text.replace(/^P\d+/, ""));
  expect(looks[0]).not.toBe(looks[1]);
});

test("the panel and the tooltip name the same bound, in the chosen units", async ({ page }) => {
  const loop = cli("report a --view roofline").find(
    (row) => row.kind === "loop" && row.gflops && row.bound_by,
  )!;
  await open(page, "a.html", { tab: "roofline", selected: String(loop.id) });
  await page.getByTitle("Settings").click();
  await page.getByRole("tab", { name: "Units" }).click();
  await page.getByLabel("Microseconds").check();
  await page.getByLabel("Every digit").check();
  await page.keyboard.press("Escape");
  await page.locator(`[data-dot=${loop.id}]`).dispatchEvent("pointerenter");
  for (const facts of [page.locator("[data-dot-facts]"), page.getByRole("tooltip")]) {
    await expect(facts).toContainText(/Lowest roof\S+ of /);
    await expect(facts).toContainText(`of ${loop.bound_by}, `);
    await expect(facts).toContainText(` µsFLOP${Number(loop.flop).toLocaleString("en-US")}`);
  }
  await goToTab(page, "Survey");
  await expect(page.locator(".analytics")).toContainText(/Lowest roof\S+ of /);
});

test("under Total the panel has totals", async ({ page }) => {
  const selected = idOf("a", "often");
  await open(page, "a.html", { tab: "roofline", selected, "roofline.values": "total" });
  // 3,000 sweeps of 2^15 additions.
  await expect(page.locator("[data-dot-facts]")).toContainText(/Dot total.*FLOP98.3 M/);
  await page.getByRole("button", { name: "Self" }).click();
  await expect(page.locator("[data-dot-facts]")).toContainText(/Dot self.*FLOP1Intensity/);
});

test("the dashed line ends on a roof that is drawn", async ({ page }) => {
  await open(page, "a.html", { tab: "roofline", "roofline.all-roofs": "on" });
  const endsOnRoof = () =>
    page.locator(".chart").evaluate((chart) => {
      const line = chart.querySelector(".distance")?.getAttribute("d");
      if (!line) return "no line";
      const [x, , y] = line.match(/-?[\d.]+/g)!.map(Number);
      const roofs = [...chart.querySelectorAll<SVGPathElement>(".roof")];
      return roofs.some((roof) => roof.isPointInStroke(new DOMPoint(x, y)));
    });
  await expect.poll(endsOnRoof).toBe(true);
  for (const name of ["SP", "DP", "Levels", "All roofs"]) {
    await page.getByRole("button", { name, exact: true }).click();
    expect(await endsOnRoof()).not.toBe(false);
  }
});

test("a loop without bytes lies beyond the axis", async ({ page }) => {
  const { id } = cli("report alike --view roofline").find(
    (row) => row.function === "in_registers",
  )!;
  await open(page, "alike.html", { tab: "roofline", selected: String(id) });
  const strip = (await page.locator(".strip").boundingBox())!;
  expect((await page.locator(".dot.selected").boundingBox())!.x).toBeGreaterThan(strip.x);
  await expect(page.locator("[data-dot-facts]")).toContainText("touches no memory");
});

test("source shows what a caller's lines cost, and marks no other function", async ({ page }) => {
  const current = page.locator(".listing [aria-current]");
  await open(page, "a.html", { tab: "survey", pane: "source", selected: idOf("a", "often") });
  await expect(current).toContainText("double often(void)");
  await expect(valueOf(current, "callee_flop")).toHaveAttribute("data-value", `${3000 * 2 ** 15}`);
  await page.getByLabel("Search the list").fill("_start");
  await rowOf(grid(page, "Bottom-up"), "_start").first().click();
  await expect(page.locator(".empty")).toContainText("no line information");
  await expect(current).toHaveCount(0);
  const [{ file }] = cli("report a --view lines --of often");
  await open(page, "a.html", { tab: "survey", pane: "source", line: `${file}:999` });
  await expect(page.locator(".empty")).toContainText("solver.c:999: A result keeps only");
});

test("an empty tab gives the reason that holds", async ({ page }) => {
  const reasons = [
    ["surveyed.html", { tab: "roofline" }, "no counts"],
    ["surveyed.html", { tab: "advice" }, "no counts"],
    ["surveyed.html", { tab: "survey", tree: "total_flop" }, "no counts"],
    ["nothing.html", { tab: "roofline" }, "No floating-point operations ran"],
    ["a.html", { tab: "profile", profile: "messages" }, "no MPI call"],
  ] as const;
  for (const [file, state, reason] of reasons) {
    await open(page, file, state);
    await expect(page.locator(".empty")).toContainText(reason);
  }
});

test("a short run's summary has the loop with its FLOPs", async ({ page }) => {
  await open(page, "100.eaves/report.html");
  const [{ flop }] = cli("report 100.eaves");
  const rows = await read(grid(page, "Hottest loops"));
  expect(Math.max(...rows.map((row) => Number(row.flop)))).toBeGreaterThan(0.4 * Number(flop));
});

test("the flat profile has the command line's percentages", async ({ page }) => {
  await open(page, "a.html", { tab: "profile" });
  const sweep = cli("report a --view bottom-up --of sweep").find((row) => row.name === "sweep")!;
  for (const key of ["self_time_percent", "total_time_percent"]) {
    const cell = valueOf(rowOf(grid(page, "Flat Profile"), "sweep"), key);
    expect(Number(await cell.getAttribute("data-value"))).toBeCloseTo(Number(sweep[key]));
  }
});
