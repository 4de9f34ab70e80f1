// Finds calling contexts in the top-down sheet, and says what share of their code's work they have.
import type { Sheet } from "../data/sheet";
import { shareOf } from "../format";
import { type App, followedOf } from "../state";

/** As in `eaves report --view top-down`; one that only B has starts with "b". */
function contextId(tree: Sheet, row: number): string {
  const [a, b] = tree.onSides(row, (table, own) => table.text("context", own));
  return a === undefined ? `bC${b ?? ""}` : `C${a}`;
}

/** The heaviest first. */
export function instancesOf(tree: Sheet, subject: string | undefined): number[] {
  const by = (key: string, x: number, y: number): number =>
    tree.weight(key, y) - tree.weight(key, x);
  return [...tree.rowsOf(subject)].sort(
    (x, y) => by("total_time", x, y) || by("total_flop", x, y) || by("total_instructions", x, y),
  );
}

/** The tree holds still under this. With `tab`, it goes there. */
export function selectContext(app: App, row: number, tab = app.state.tab): void {
  const tree = app.report.topDown;
  const code = tree.code(row);
  const context = code ? contextId(tree, row) : `more${row}`;
  const go = tab === app.state.tab ? app.select : app.goTo;
  go(code?.subject, { context, tab, followed: followedOf(app.state) });
}

export function selectedContext({ report, state }: App): number | undefined {
  const tree = report.topDown;
  const folded = /^more(\d+)$/.exec(state.context ?? "");
  if (folded) return Math.min(Number(folded[1]), tree.size - 1);
  return state.context
    ? tree.rowsOf(state.selected).find((row) => contextId(tree, row) === state.context)
    : undefined;
}

const measures = [
  ["total_flop", "FLOPs"],
  ["total_instructions", "instructions"],
  ["total_time", "time"],
] as const;

/** As in the text: the share of FLOPs, or without any of instructions, or else of time. */
export function shareOfContext(
  { report, side }: App,
  row: number,
): { percent: string; of: string } {
  const { topDown, bottomUp } = report;
  const own = topDown.rowOn(side, row) === undefined ? 1 - side : side;
  const whole = (key: string): number =>
    bottomUp.number(key, bottomUp.rowsOf(topDown.code(row)?.subject)[0] ?? -1, own) ?? 0;
  const [key, of] = measures.find(([each]) => whole(each) > 0) ?? measures[2];
  return { percent: shareOf(topDown.number(key, row, own) ?? 0, whole(key)), of };
}
