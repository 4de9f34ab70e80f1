// The function profile's sheets, under each side's own grouping.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { callTree, flatProfile, loadBalance } from "../data/grouping";
import type { Result } from "../data/report";
import type { Sheet, SheetOptions } from "../data/sheet";
import type { Table } from "../data/table";
import { type App, useApp } from "../state";
import { closedGroups, functionsFit, processesFit, processGrouping } from "./groups";

function useGrouped(
  app: App,
  make: (result: Result, closed: string[], side: number) => Table,
  options: SheetOptions = {},
): Sheet {
  const { report } = app;
  const groupings = report.results.map((_, side) => [
    closedGroups(app, side),
    processGrouping(app, side),
  ]);
  return useMemo(
    () =>
      report.join(
        report.results.map((result, side) => make(result, closedGroups(app, side), side)),
        { groupingsFit: functionsFit(app), ...options },
      ),
    [report, JSON.stringify(groupings)],
  );
}

export const useFlatProfile = (): Sheet => useGrouped(useApp(), flatProfile);

export function useLoadBalance(): Sheet {
  const app = useApp();
  return useGrouped(
    app,
    (result, closed, side) => loadBalance(result, closed, processGrouping(app, side)),
    { groupingsFit: functionsFit(app) && processesFit(app) },
  );
}

export function useCallTree(): Sheet {
  const app = useApp();
  const closed = closedGroups(app, 1);
  const choices = app.report.data.table("grouped_noise");
  const choice = choices
    .rows()
    .find(
      (row) => JSON.stringify([...choices.list("closed", row)].sort()) === JSON.stringify(closed),
    );
  const noise = (): Table | undefined =>
    choice === undefined ? undefined : choices.table("rows", choice);
  return useGrouped(app, (result, own, side) => callTree(result, own, side ? noise() : undefined), {
    knowsNoise: closed.length === 0 || choice !== undefined,
  });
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
