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
  type Row,
  rowOf,
  test,
  valueOf,
} from "./page";

const keys = [
  "name",
  "self_time",
  "total_time",
  "calls",
  "self_time_per_call",
  "self_flop",
  "total_flop",
  "self_bytes",
];
const functions = (rows: Row[]) => rows.filter((row) => row.kind === "function");

test("the context menu groups as the command line does", async ({ page }) => {
  await open(page, "a.html", { tab: "profile" });
  const flat = grid(page, "Flat Profile");
  await rowOf(flat, "sweep").click({ button: "right" });
  await choose(page, "Major groups");
  await expect(rowOf(flat, "System")).toBeVisible();
  expectSame(await read(flat), functions(cli("report a --view bottom-up --group major")), keys);

  await rowOf(flat, "Application").click({ button: "right" });
  await choose(page, "Ungroup Application");
  await expect(rowOf(flat, "sweep")).toBeVisible();
  const grouping = "--group major --ungroup Application";
  expectSame(await read(flat), functions(cli(`report a --view bottom-up ${grouping}`)), keys);

  await page.getByRole("tab", { name: "Call Tree" }).click();
  const tree = grid(page, "Call Tree");
  await expandAll(tree);
  expectSame(await read(tree), cli(`report a --view top-down ${grouping}`), [...keys, "depth"]);

  await page.getByRole("tab", { name: "Call Graph" }).click();
  for (const name of ["descend", "System"]) {
    await rowOf(grid(page, "Functions"), name).click();
    await expect(page.getByText(`their work under ${name}`)).toBeVisible();
    const edges = cli(`report a --view callers --of ${name} ${grouping}`);
    for (const [title, relation] of [
      ["Callers", "caller"],
      ["Callees", "callee"],
    ]) {
      const expected = edges.filter((row) => row.relation === relation);
      expectSame(await read(grid(page, title)), expected, [
        "name",
        "total_time",
        "calls",
        "self_time",
      ]);
    }
  }
});

test("load balance adds up ranks as the command line does", async ({ page }) => {
  await open(page, "job.html", {
    tab: "profile",
    profile: "balance",
    closed: "Application/MPI/System",
  });
  const balance = grid(page, "Load Balance");
  for (const [title, by, pies] of [
    ["By rank", "rank", 3],
    ["By node", "node", 1],
  ] as const) {
    await rowOf(balance, "MPI").click({ button: "right" });
    await choose(page, title);
    await expect(page.locator(".pies figure")).toHaveCount(pies);
    await expandAll(balance);
    const shown = await read(balance);
    const expected = cli(`report job --view balance --group major --processes ${by}`);
    const shares = expected.map((row) => ({ ...row, name: row.process }));
    expectSame(
      shown.filter((row) => row.depth === 1),
      shares,
      ["name", "self_time", "total_time", "calls", "self_bytes"],
    );
    expectSame(
      [named(shown, "MPI")],
      [named(expected, "MPI")],
      ["min_time", "mean_time", "max_time", "imbalance"],
    );
  }
});

test("the matrix has who sent how much to whom", async ({ page }) => {
  await open(page, "job.html", { tab: "profile", profile: "messages" });
  await expect(page.locator("[data-pair]")).toHaveCount(3);
  for (const sender of [0, 1, 2]) {
    const cell = page.locator(`[data-pair="${sender} ${(sender + 1) % 3}"]`);
    await expect(cell).toHaveAttribute("data-value", String(1000 * (sender + 1)));
  }
  expect(named(await read(grid(page, "Collectives")), "MPI_Allreduce").calls).toBe(3);
});

test("settings choose columns and units", async ({ page }) => {
  await open(page, "a.html", { tab: "profile" });
  await page.getByTitle("Settings").click();
  const columns = page.getByRole("group", { name: "Function profile" });
  await columns.getByLabel("Calls").uncheck();
  await page.getByRole("tab", { name: "Units" }).click();
  await page.getByLabel("Microseconds").check();
  await page.getByLabel("Every digit").check();
  await page.keyboard.press("Escape");
  const row = rowOf(grid(page, "Flat Profile"), "sweep");
  await expect(valueOf(row, "self_flop")).toHaveText("131,072,000");
  await expect(valueOf(row, "self_time")).toHaveText(/^[\d,]+ µs$/);
  await expect(valueOf(row, "calls")).toHaveCount(0);
});
