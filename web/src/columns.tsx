// Chooses the columns of a grid. Their titles come with the tables, and the list of figures that
// the user may choose from comes from src/views/page/figures.hpp.
import type { ComponentChildren } from "preact";

import type { Operation, Sheet } from "./data/sheet";
import type { App } from "./state";
import { Words } from "./ui/labels";

export interface ColumnSpec {
  key: string;
  title: string;
  hasBar?: boolean;
  width?: number;
  /** Draws the cell of a column that is no figure, in so many pixels. It is aligned left. */
  draw?: (row: number, width: number) => ComponentChildren;
  /** It holds names, and so shares the spare room with the labels. */
  grows?: boolean;
  /** The column to sort by, if that is another. */
  sortKey?: string;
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
export const chosenKeys = ({ report, preferences }: App, choice: ColumnChoice): string[] =>
  preferences[choice]?.split(",") ?? report.data.table("figures").list(choice);

/** A ratio of two shares of different wholes says nothing. */
export const isRatioOfShares = (key: string, operation: Operation): boolean =>
  key.endsWith("_percent") && operation.includes("/");

/** What the user chose is always shown, and a default only where it has values and fits. */
export function columnsFor(app: App, sheet: Sheet, choice: ColumnChoice): ColumnSpec[] {
  const keys = chosenKeys(app, choice);
  const isOwn = !!app.preferences[choice];
  const isTelling = (key: string): boolean =>
    sheet.peak(key) > 0 && !isRatioOfShares(key, app.operation);
  const priorities = choosableKeys(app)
    .filter((key) => keys.includes(key) && (isOwn || key === keys[0] || isTelling(key)))
    .map((key) => [key, isOwn ? Infinity : -keys.indexOf(key)] as const);
  return columnsOf(sheet, Object.fromEntries(priorities));
}

/** The text of a cell, or in a comparison that of both sides where they differ. */
export function changingText({ operation }: App, sheet: Sheet, key: string, row: number): string {
  if (operation.length === 1) return sheet.text(key, row);
  const texts = sheet.onSides(row, (table, own) => table.text(key, own) || "–");
  const text = [...new Set(texts)].filter(Boolean).join(" → ");
  return text === "–" ? "" : text;
}

/** A column of the words in the cells of `spec.key`. */
export const wordsColumn = (app: App, sheet: Sheet, spec: ColumnSpec): ColumnSpec => ({
  ...spec,
  draw: (row, width) => <Words text={changingText(app, sheet, spec.key, row)} width={width} />,
});
