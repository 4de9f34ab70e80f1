// The function profile's sheets, under each side's own grouping.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { callTree, flatProfile, loadBalance } from "../data/grouping";
import type { Result } from "../data/report";
import type { Sheet, SheetOptions } from "../data/sheet";
import type { Table } from "../data/table";
import { type App, useApp } from "../state";
import { closedGroups, functionsFit, processesFit, processGrouping } from "./groups";

export type Shape = "flat" | "balance" | "tree";

/** Differs between any two sheets whose rows differ. */
export const basisOf = (app: App, shape: Shape): string =>
  JSON.stringify(
    app.report.results.map((_, side) => [
      shape,
      closedGroups(app, side),
      shape === "balance" && processGrouping(app, side),
    ]),
  );

function sheetOf(app: App, shape: Shape): Sheet {
  const { report } = app;
  const join = (
    make: (result: Result, closed: string[], side: number) => Table,
    options?: SheetOptions,
  ): Sheet =>
    report.join(
      report.results.map((result, side) => make(result, closedGroups(app, side), side)),
      { groupingsFit: functionsFit(app), ...options },
    );
  if (shape === "flat") return join(flatProfile);
  if (shape === "balance") {
    return join((result, closed, side) => loadBalance(result, closed, processGrouping(app, side)), {
      groupingsFit: functionsFit(app) && processesFit(app),
    });
  }
  const closed = closedGroups(app, 1);
  const choices = report.data.table("grouped_noise");
  const choice = choices
    .rows()
    .find(
      (row) => JSON.stringify([...choices.list("closed", row)].sort()) === JSON.stringify(closed),
    );
  const noise = choice === undefined ? undefined : choices.table("rows", choice);
  return join((result, own, side) => callTree(result, own, side ? noise : undefined), {
    knowsNoise: closed.length === 0 || choice !== undefined,
  });
}

export function useSheet(shape: Shape): Sheet {
  const app = useApp();
  return useMemo(() => sheetOf(app, shape), [app.report, basisOf(app, shape)]);
}

/** Says why the rows of a comparison have no partners, or no marks. */
export function GroupingNote({ sheet }: { sheet: Sheet }): JSX.Element | null {
  const { report } = useApp();
  const { groupingsFit, knowsNoise } = sheet.options;
  if (!report.isComparison || (groupingsFit && knowsNoise !== false)) return null;
  return (
    <p class="footnote" role="note">
      {groupingsFit
        ? "With so many groups, changes are marked only in the grouping that the page opened with, and with all or no groups."
        : report.data.text("unfit_note")}
    </p>
  );
}
