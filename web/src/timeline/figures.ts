import type { Table } from "../data/table";
import { format } from "../format";

/** The efficiencies of a run, or its costliest causes of waiting, as text by their names. */
export function figuresOf(timeline: Table, areWaits: boolean): Map<string, string> {
  const figures = timeline.table("figures");
  const rows = figures.rows().filter((row) => figures.cell("is_wait", row) === areWaits);
  const text = (row: number): string =>
    format(figures.number("value", row) ?? 0, areWaits ? "seconds" : "percent");
  return new Map(rows.map((row) => [figures.text("name", row), text(row)]));
}
