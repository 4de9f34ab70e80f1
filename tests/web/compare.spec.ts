import type { Page } from "@playwright/test";

import {
  choose,
  cli,
  expandAll,
  expect,
  expectSame,
  grid,
  notes,
  open,
  read,
  type Row,
  rowOf,
  test,
  valueOf,
} from "./page";

const operations = ["A/B", "B-A", "A-B", "A", "B", "B/A"];
const keys = ["self_time", "total_time", "calls", "self_flop", "total_flop"];
const functions = (rows: Row[]) => rows.filter((row) => row.kind === "function");
const shares = (rows: Row[]) => rows.map((row) => ({ ...row, name: row.process }));

interface View {
  grid: string;
  /** For `eaves compare`. */
  words: string;
  keys: string[];
  isTree?: boolean;
  /** Of the command line's rows and of the page's, those that the other has. */
  listed?: (rows: Row[]) => Row[];
  shown?: (row: Row) => boolean;
}

/** Holds the names, cells and marks of noise in a grid equal to the command line's. */
async function expectAsOnCommandLine(page: Page, view: View, ops = operations) {
  const target = grid(page, view.grid);
  if (view.isTree) await expandAll(target);
  for (const op of ops) {
    await page.locator("header [aria-haspopup]").click();
    await choose(page, op);
    await expect(target.getByRole("columnheader").first()).toHaveText(op);
    const marks = op.length > 1 ? view.keys.map((key) => `${key}_is_noise`) : [];
    const expected = cli(`compare ${view.words} --op ${op}`).map((row) => {
      const noisy = (row.keys_within_noise ?? []) as string[];
      const isNoise = (key: string) => noisy.includes(key) && typeof row[key] === "number";
      return {
        ...row,
        ...Object.fromEntries(view.keys.map((key) => [`${key}_is_noise`, isNoise(key)])),
      };
    });
    const shown = (await read(target)).filter(view.shown ?? (() => true));
    expectSame(shown, view.listed?.(expected) ?? expected, [
      "name",
      ...(view.shown || !view.isTree ? [] : ["depth"]),
      ...view.keys,
      ...marks,
    ]);
  }
}

const profiles = (results: string): Record<string, View> => ({
  flat: { grid: "Flat Profile", words: results, keys, listed: functions },
  tree: {
    grid: "Call Tree",
    words: `${results} --view top-down`,
    keys,
    isTree: true,
  },
  balance: {
    grid: "Load Balance",
    words: `${results} --view balance`,
    keys: ["self_time", "calls", "self_bytes"],
    isTree: true,
    listed: shares,
    shown: (row) => row.depth === 1,
  },
});

for (const profile of ["flat", "tree", "balance"]) {
  test(`the ${profile} profile is the command line's`, async ({ page }) => {
    await open(page, "change.html", { tab: "profile", profile, closed: "System" });
    await expectAsOnCommandLine(page, profiles("a b --group major --ungroup Application")[profile]);
    await expect(page.getByRole("note")).toHaveCount(0);
    await expect(page.locator(".pies")).toHaveCount(0);
    await expect(page.getByRole("tab", { name: "Call Graph" })).toHaveCount(0);
  });

  test(`the ${profile} profile is the command line's under unlike groupings`, async ({ page }) => {
    await open(page, "libraries.html", { tab: "profile", profile });
    const view = profiles("a b --group-a major --define-group Libraries=*.so*")[profile];
    await grid(page, view.grid).getByRole("rowheader").first().click({ button: "right" });
    await choose(page, "Major groups in A");
    await expectAsOnCommandLine(page, view);
    expect(notes("compare a b --group-a major")).toContain(
      await page.getByRole("note").innerText(),
    );
  });
}

test("the survey, the roofline and the sites are the command line's", async ({ page }) => {
  await open(page, "change.html", { tab: "survey" });
  await expectAsOnCommandLine(page, { grid: "Bottom-up", words: "a b", keys });
  await expectAsOnCommandLine(page, { ...profiles("a b").tree, grid: "Top-down" }, ["B-A"]);
  await page.getByRole("tab", { name: "Roofline" }).click();
  await expectAsOnCommandLine(page, {
    grid: "Dots",
    words: "a b --view roofline",
    keys: ["time", "gflops"],
  });
  await page.getByRole("tab", { name: "Memory access" }).click();
  await expectAsOnCommandLine(page, {
    grid: "Sites",
    words: "a b --view locality",
    keys: ["time", "footprint", "l2_bytes"],
  });
});

test("accesses and totals are the command line's", async ({ page }) => {
  for (const op of operations) {
    await open(page, "change.html", { tab: "access", op });
    const expected = cli(`compare a b --view access --op ${op}`);
    expectSame(await read(grid(page, "Accesses")), expected, ["access", "count"]);
    await page.getByRole("tab", { name: "Summary" }).click();
    const [totals] = cli(`compare a b --view summary --op ${op}`);
    for (const key of ["elapsed", "time", "flop", "bytes", "instructions"]) {
      const value = valueOf(page.locator(".totals"), key);
      await expect(value).toHaveAttribute("data-value", String(totals[key]));
      await expect(value).not.toHaveClass(/uncertain/);
    }
  }
});

test("the settings group each side's processes, and messages are paired", async ({ page }) => {
  await open(page, "jobs.html", {
    tab: "profile",
    profile: "balance",
    closed: "Application/MPI/System",
  });
  const balance = (options: string) =>
    profiles(`job.eaves pair.eaves --group major ${options}`).balance;
  await expectAsOnCommandLine(page, balance("--processes rank"), ["B/A"]);
  for (const [side, options] of [
    ["A", "--processes-a node"],
    ["B", "--processes node"],
  ]) {
    await page.getByTitle("Settings").click();
    await page.getByRole("tab", { name: "Grouping" }).click();
    await page.getByLabel(`By node in ${side}`).check();
    await page.getByRole("button", { name: "Done" }).click();
    await expect(page.getByRole("note")).toHaveCount(side === "A" ? 1 : 0);
    await expectAsOnCommandLine(page, balance(options), ["B-A", "A"]);
  }
  for (const op of operations) {
    await open(page, "jobs.html", { tab: "profile", profile: "messages", op });
    const rows = cli(`compare job.eaves pair.eaves --view messages --op ${op}`);
    await expect(page.locator("[data-pair]")).toHaveCount(rows.length);
    for (const { sender, receiver, bytes } of rows) {
      await expect(page.locator(`[data-pair="${sender} ${receiver}"]`)).toHaveAttribute(
        "data-value",
        String(bytes),
      );
    }
  }
});

test("a change is coloured, and a row without a partner says so", async ({ page }) => {
  await open(page, "change.html", { tab: "profile", closed: "System" });
  const flat = grid(page, "Flat Profile");
  await expect(valueOf(rowOf(flat, "sweep"), "self_flop")).toHaveText("0.250×");
  await expect(valueOf(rowOf(flat, "sweep"), "self_flop")).toHaveClass(/better/);
  await expect(rowOf(flat, "helper; B unmapped")).toContainText("B missing");
});

test("the hottest rows need no FLOPs", async ({ page }) => {
  await open(page, "counting.html", { tab: "summary" });
  await expect(grid(page, "Hottest loops").getByRole("rowheader").first()).toContainText(
    "count_up",
  );
});

test("an unrolled loop's self is not comparable, and under A all of a row is A's", async ({
  page,
}) => {
  for (const op of ["A", "B/A"]) {
    await open(page, "counting.html", { tab: "survey", op });
    const rows = cli(
      `compare nested.eaves unrolled.eaves --view top-down --of count_up --op ${op}`,
    );
    const call = rows.find((row) => row.name === "count_up")!;
    await expect(rowOf(grid(page, "Top-down"), "count_up")).toContainText(
      `from counting.c:${call.call_line}`,
    );
  }
  const outer = cli("compare nested.eaves unrolled.eaves --of count_up").find(
    (row) => row.self_instructions === "not comparable",
  )!;
  const row = rowOf(grid(page, "Bottom-up"), String(outer.name));
  await expect(valueOf(row, "self_time")).toHaveText("not comparable");
  await expect(valueOf(row, "total_time")).toHaveText(/×$/);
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
  for (const key of "1345687") await page.keyboard.press(key);
  await expect(page.getByRole("heading", { name: "Advice for A" })).toBeVisible();
});
