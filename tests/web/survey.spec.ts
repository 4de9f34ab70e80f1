import {
  choose,
  cli,
  expandAll,
  expect,
  expectSame,
  grid,
  named,
  open,
  read,
  rowOf,
  test,
  valueOf,
} from "./page";

const keys = ["name", "self_time", "total_time", "self_flop", "total_flop", "calls"];

test("the list and the tree have the command line's rows", async ({ page }) => {
  await open(page, "a.html", { tab: "survey" });
  const list = grid(page, "Bottom-up");
  await list.getByRole("button", { name: "Total FLOP" }).click();
  const rows = await read(list);
  expectSame(rows, cli("report a --view bottom-up"), keys);
  const flops = rows.map((row) => Number(row.total_flop));
  expect(flops).toEqual([...flops].sort((x, y) => y - x));

  const tree = grid(page, "Top-down");
  await page.getByLabel("Search the tree").fill("often");
  await rowOf(tree, "often").click({ button: "right" });
  await choose(page, "Collapse sub-tree");
  await expect(rowOf(tree, "often")).toHaveAttribute("aria-expanded", "false");
  await rowOf(tree, "often").click({ button: "right" });
  await choose(page, "Expand sub-tree");
  const rowsFromOften = (await read(tree))
    .map((row) => String(row.name))
    .join()
    .split("often,")[1];
  expect(rowsFromOften).toMatch(/^sweep,loop at solver.c/);
  await page.getByLabel("Search the tree").fill("");
  await expandAll(tree);
  expectSame(await read(tree), cli("report a --view top-down"), [...keys, "depth"]);
});

test("a selection shows its instances, and analytics say whose they are", async ({ page }) => {
  await open(page, "a.html", { tab: "survey" });
  await page.getByLabel("Search the list").fill("sweep");
  await rowOf(grid(page, "Bottom-up"), "sweep").click();
  const marked = grid(page, "Top-down").locator(".marked");
  await expect(marked.locator(".badge")).toHaveText(["75.0%", "25.0%"]);
  const analytics = page.locator(".analytics");
  await expect(analytics).toContainText("The sum over all 2 calling contexts");
  await expect(valueOf(analytics, "self_flop")).toHaveAttribute(
    "data-value",
    String(4000 * 2 ** 15),
  );
  await expect(analytics).toContainText("scalar DP add");

  await marked.last().click();
  await page.reload();
  await expect(analytics).toContainText("One of 2 calling contexts, with 25.0% of its FLOPs");
  await expect(valueOf(analytics, "self_flop")).toHaveAttribute(
    "data-value",
    String(1000 * 2 ** 15),
  );

  await page.getByRole("tab", { name: "FLOP flames" }).click();
  const width = async (name: string) =>
    (await page.locator(".flame").getByText(name, { exact: true }).boundingBox())!.width + 1;
  expect((await width("often")) / (await width("rare"))).toBeCloseTo(3, 1);
});

test("source and assembly carry their figures", async ({ page }) => {
  const loop = cli("report a --view bottom-up --of sweep").find((row) => row.kind === "loop")!;
  await open(page, "a.html", { tab: "survey", selected: String(loop.id), pane: "source" });
  const line = cli("report a --view lines").find(
    (row) => row.line === loop.line && row.function === "sweep",
  )!;
  const current = page.locator(".listing [aria-current]");
  await expect(current).toContainText("sum += field[i % size]");
  for (const key of ["time", "flop", "bytes"]) {
    await expect(valueOf(current, key)).toHaveAttribute("data-value", String(line[key]));
  }
  await page.getByRole("tab", { name: "Assembly" }).click();
  const add = page.locator(".listing tr", { hasText: "addsd" });
  await expect(valueOf(add, "executions")).toHaveAttribute("data-value", String(loop.iterations));
  await page.getByRole("tab", { name: "Roofline" }).click();
  await expect(page.locator(`[data-dot=${loop.id}] .selected`)).toHaveCount(1);
});

test("a large tree is whole in a report, and folded in the page of a run", async ({ page }) => {
  const { id } = named(cli("report wide.eaves --view bottom-up --of level5"), "level5");
  await open(page, "wide.html", { tab: "survey", selected: String(id) });
  const tree = grid(page, "Top-down");
  await expect(page.locator(".stepper")).toContainText("100,000 instances");
  expect(Number(await tree.getAttribute("aria-rowcount"))).toBeGreaterThan(111_110);
  await tree.evaluate((element) => (element.scrollTop = element.scrollHeight / 2));
  await expect(rowOf(tree, "level5").nth(20)).toBeInViewport();
  expect(await tree.getByRole("row").count()).toBeLessThan(100);

  await open(page, "wide.eaves/report.html", { tab: "survey", selected: String(id) });
  await expect(page.locator(".footnote")).toContainText("negligible contexts are folded");
  await page.getByLabel("Search the tree").fill("level3");
  await rowOf(tree, "level3").first().click();
  await tree.press("*");
  // The code that starts the program may have folded contexts too, above the selected row.
  const rest = tree
    .locator("[aria-selected=true] ~ [role=row]", { hasText: "more contexts" })
    .first();
  const folded = Number.parseInt((await rest.textContent())!);
  // Ten of level5 do a FLOP each, and level4 is the eleventh.
  await expect(valueOf(rest, "total_flop")).toHaveAttribute(
    "data-value",
    String(folded <= 10 ? folded : (folded * 10) / 11),
  );
});
