import {
  choose,
  cli,
  expandAll,
  expect,
  expectSame,
  grid,
  open,
  read,
  rowOf,
  test,
  valueOf,
} from "./page";

const keys = ["name", "self_time", "total_time", "calls", "self_flop", "total_flop"];

test("every operation gives the command line's cells", async ({ page }) => {
  await open(page, "change.html", { tab: "profile", closed: "System" });
  const flat = grid(page, "Flat Profile");
  const sweep = rowOf(flat, "sweep");
  await expect(valueOf(sweep, "self_flop")).toHaveText("0.250×");
  await expect(valueOf(sweep, "self_flop")).toHaveClass(/better/);
  for (const op of ["A/B", "B-A", "A-B", "A", "B", "B/A"]) {
    await sweep.click({ button: "right" });
    await choose(page, op);
    await expect(flat.getByRole("columnheader").first()).toHaveText(op);
    const rows = cli(`compare a b --op ${op} --group major --ungroup Application`);
    const expected = rows.filter((row) => row.kind === "function");
    expectSame(await read(flat), expected, op.length > 1 ? [...keys, "within_noise"] : keys);
  }
  await expect(rowOf(flat, "helper; B unmapped")).toContainText("B missing");
});

test("trees and processes are paired as on the command line", async ({ page }) => {
  const state = { tab: "profile", closed: "System", op: "B-A" };
  const options = "--op B-A --group major --ungroup Application";
  await open(page, "change.html", { ...state, profile: "tree" });
  const tree = grid(page, "Call Tree");
  await expandAll(tree);
  expectSame(await read(tree), cli(`compare a b --view top-down ${options}`), [...keys, "depth"]);

  await page.getByRole("tab", { name: "Load Balance" }).click();
  const balance = grid(page, "Load Balance");
  await expandAll(balance);
  const shares = cli(`compare a b --view balance ${options}`).map((row) => ({
    ...row,
    name: row.process,
  }));
  expectSame(
    (await read(balance)).filter((row) => row.depth === 1),
    shares,
    ["name", "self_time", "calls", "self_bytes"],
  );
  await expect(page.locator(".pies")).toHaveCount(0);
  await expect(page.getByRole("tab", { name: "Call Graph" })).toHaveCount(0);
});

test("settings change the operation, and arrows join old and new dots", async ({ page }) => {
  await open(page, "change.html", { tab: "roofline" });
  const rows = cli("compare a b --view roofline");
  expectSame(await read(grid(page, "Dots")), rows, ["name", "time", "gflops"]);
  await expect(page.locator(".arrow")).toHaveCount(
    rows.filter((row) => typeof row.gflops === "number").length,
  );
  await page.getByTitle("Settings").click();
  await page.getByRole("tab", { name: "Comparison" }).click();
  await page.getByLabel("A alone").check();
  await page.getByRole("button", { name: "Done" }).click();
  await expect(page.locator(".arrow")).toHaveCount(0);
  for (const key of "13456") await page.keyboard.press(key);
  await expect(page.getByRole("heading", { name: "Advice for A" })).toBeVisible();
});
