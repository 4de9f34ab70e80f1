// Selections and searches lead to their rows, with the mouse and with keys.
import { cli, expect, goToTab, grid, open, read, rowOf, test } from "./page";

test("all instances of the preselected row are open, in spite of a search", async ({ page }) => {
  await open(page, "alike.html", { tab: "survey" });
  const tree = grid(page, "Top-down");
  const preselected = grid(page, "Bottom-up").locator("[aria-selected=true]");
  const name = await preselected.locator(".label").getAttribute("data-name");
  const instances = async () => (await read(tree)).filter((row) => row.name === name).length;
  await preselected.click();
  expect(await instances()).toBe(21);
  await rowOf(tree, "main").locator(".twisty").click();
  expect(await instances()).toBe(0);
  await page.getByLabel("Search the tree").fill("nothing has this name");
  await preselected.click();
  await expect.poll(instances).toBe(21);
});

test("a search of a tree marks, counts and steps through its matches", async ({ page }) => {
  await open(page, "alike.html", { tab: "survey" });
  const tree = grid(page, "Top-down");
  const box = page.getByLabel("Search the tree");
  const count = page.locator("[data-of=matches]");
  await box.fill("leaf");
  await expect(count).toHaveText("21 matches");
  await expect(tree.locator(".found").first()).toContainText("leaf");
  for (const [key, at] of [
    ["Enter", 1],
    ["Enter", 2],
    ["Shift+Enter", 1],
    ["Shift+Enter", 21],
  ] as const) {
    await page.keyboard.press(key);
    await expect(count).toHaveText(`${at} of 21 matches`);
    await expect(tree.locator(".found[aria-selected=true]")).toBeInViewport();
  }
  await expect(box).toBeFocused();
});

test("the flame graph and the assembly follow the selection", async ({ page }) => {
  await open(page, "a.html", { tab: "survey", tree: "total_flop", pane: "assembly" });
  const select = async (name: string) => {
    await page.getByLabel("Search the list").fill(name);
    await rowOf(grid(page, "Bottom-up"), name).click();
  };
  // It does four FLOPs of 168 million, so the graph has to zoom.
  await select("helper");
  await expect(page.locator(".flame .marked")).toHaveText("helper");
  await select("scattered");
  await expect(page.locator(".flame .marked")).toHaveText("scattered");
  await expect(page.locator(".listing-caption")).toContainText("scattered");
  await expect(page.locator(".listing [aria-current]")).toBeInViewport();
});

test("accesses are sorted, searched and walked by keys", async ({ page }) => {
  await open(page, "a.html", { tab: "access" });
  const accesses = grid(page, "Accesses");
  await accesses.getByRole("button", { name: "Count" }).click();
  const counts = (await read(accesses)).map((row) => Number(row.count));
  expect(counts).toEqual([...counts].sort((x, y) => y - x));

  await accesses.press("/");
  await page.keyboard.type("strided field");
  await expect(accesses.locator("[data-row]")).toHaveCount(1);
  for (const key of ["ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
  await expect(page.locator(".snippet [aria-current]")).toContainText("i += stride");
  await page.keyboard.press("Enter");
  await expect(page.locator(".listing [aria-current]")).toContainText("i += stride");
  await expect(page.locator(".listing")).toBeFocused();
});

test("heavier dots lie above lighter ones", async ({ page }) => {
  await open(page, "alike.html", { tab: "roofline" });
  const times = new Map(cli("report alike --view roofline").map((row) => [row.id, row.time]));
  const drawn = await page
    .locator("[data-dot]")
    .evaluateAll((dots) => dots.map((dot) => dot.getAttribute("data-dot")));
  const fromBelow = drawn.map((id) => Number(times.get(id)));
  expect(fromBelow.length).toBeGreaterThan(3);
  expect(fromBelow).toEqual([...fromBelow].sort((x, y) => x - y));
});

test("a digit that is typed into a control stays there", async ({ page }) => {
  await open(page, "a.html", { tab: "roofline" });
  for (const select of await page.getByRole("combobox").all()) await select.press("1");
  await page.getByLabel("Search the dots").press("1");
  await expect(page.getByLabel("Search the dots")).toHaveValue("1");
  await goToTab(page, "Survey");
  await page.keyboard.press("1");
  await expect(page.locator(".totals")).toBeVisible();
});
