// Chooses the columns of a grid. Their titles come with the tables, and the list of figures that
// the user may choose from comes from src/views/page/figures.hpp.
import type { ComponentChildren } from "preact";

import type { Sheet } from "./data/sheet";
import type { App } from "./state";

export interface ColumnSpec {
  key: string;
  title: string;
  hasBar?: boolean;
  width?: number;
  /** Draws the cell of a column that is no figure. Such a column is aligned left. */
  draw?: (row: number) => ComponentChildren;
  /** Where room is short, the columns with the lowest priority are left out first. */
  priority: number;
}

/** The columns of the sheet that have these keys, each with its priority. */
export const columnsOf = (sheet: Sheet, priorities: Record<string, number>): ColumnSpec[] =>
  Object.entries(priorities).flatMap(([key, priority]) => {
    const column = sheet.column(key);
    return column ? [{ key, title: column.title ?? key, hasBar: column.hasBar, priority }] : [];
  });

export type ColumnChoice = "surveyColumns" | "profileColumns";

/** The keys that the settings offer, from left to right. */
export const choosableKeys = ({ report }: App): string[] =>
  report.figures.flatMap(({ self, total }) => [self, total]).filter(Boolean);

/** The user's choice, or else the default keys, of which the first is the most important. */
export const chosenKeys = ({ report, state }: App, choice: ColumnChoice): string[] =>
  state[choice]?.split(",") ?? report.data.table("figures").list(choice);

/** What the user chose is always shown, and a default only where it has values and fits. */
export function columnsFor(app: App, sheet: Sheet, choice: ColumnChoice): ColumnSpec[] {
  const keys = chosenKeys(app, choice);
  const isOwn = !!app.state[choice];
  const priorities = choosableKeys(app)
    .filter((key) => keys.includes(key) && (isOwn || key === keys[0] || sheet.peak(key) > 0))
    .map((key) => [key, isOwn ? Infinity : -keys.indexOf(key)] as const);
  return columnsOf(sheet, Object.fromEntries(priorities));
}
