// The account of each hot row's time, and what limits it.
import type { JSX } from "preact";

import { type ColumnSpec, wordsColumn } from "./columns";
import { letterOf, type Sheet } from "./data/sheet";
import { type Code, Table } from "./data/table";
import { format, shareOf } from "./format";
import { fittedCode } from "./names";
import { hasTimes, NotCollected } from "./reasons";
import { type App, useApp } from "./state";
import { Empty } from "./ui/controls";
import { Key, type Part, seriesColour, StackedBar, withCode } from "./ui/figures";
import { Scroller } from "./ui/Scroller";

const seriesOfParts = {
  kernel_time: 5,
  core_time: 0,
  branch_time: 1,
  memory_time: 2,
  unexplained_time: 7,
};

const partsOf = (table: Table, row: number): Part[] =>
  Object.entries(seriesOfParts).map(([key, series]) => ({
    name: table.columns.get(key)?.title ?? key,
    value: table.number(key, row) ?? 0,
    colour: seriesColour(series),
  }));

/** The key of the share of a roof: of the loop's own, unless the result has no timed copies. */
export const roofShareKey = (sheet: Sheet): string =>
  sheet.peak("percent_of_attainable") > 0 ? "percent_of_attainable" : "percent_of_roof";

/** The limit and the account, for a sheet that has the keys of the bottlenecks view. */
export const accountColumns = (app: App, sheet: Sheet, priority: number): ColumnSpec[] => [
  wordsColumn(app, sheet, {
    key: "limit_text",
    title: "Limit",
    width: app.operation.length > 1 ? 250 : 132,
    priority,
  }),
  {
    key: "core_time",
    title: "Account",
    width: 90,
    draw: (row) => (
      <span class="stacks">
        {sheet.onSides(row, (table, own) => (
          <StackedBar parts={partsOf(table, own)} />
        ))}
      </span>
    ),
    priority,
  },
];

/** The legend of the bars in accountColumns(). */
export function AccountKeys({ sheet }: { sheet: Sheet }): JSX.Element {
  return (
    <div class="legend flush">
      {partsOf(sheet.sides[0] ?? Table.empty, 0).map(({ name, colour }) => (
        <Key key={name} colour={colour}>
          {name}
        </Key>
      ))}
    </div>
  );
}

function Account({ table, row }: { table: Table; row: number }): JSX.Element {
  const { goTo } = useApp();
  const code = table.code(row);
  const time = table.number("time", row) ?? 0;
  const parts = partsOf(table, row);
  const open = (): void => goTo(code?.subject, { tab: "survey", pane: "assembly" });
  return (
    <li class="account">
      <div>
        <b>{table.text("limit_text", row)}</b>
        {code && (
          <button class="link" title={code.name} onClick={open}>
            {fittedCode(code, 80)}
          </button>
        )}
        <StackedBar parts={parts} />
        {parts
          .filter(({ value }) => value >= time / 200)
          .map(({ name, value, colour }) => (
            <Key key={name} colour={colour}>{`${name} ${shareOf(value, time)}`}</Key>
          ))}
        <p class="note">{withCode(table.text("evidence", row))}</p>
      </div>
      <span class="gain">{format(time, "seconds")}</span>
    </li>
  );
}

function Accounts({ table }: { table: Table }): JSX.Element {
  return (
    <ol class="findings">
      {table.rows().map((row) => (
        <Account key={row} table={table} row={row} />
      ))}
    </ol>
  );
}

/** The account of a loop, or those of a function's hottest loops and of its code outside them. */
export function AccountsOf({ all, code }: { all: Table; code: Code }): JSX.Element | null {
  const most = 3;
  const own = all.where((row) => {
    const each = all.code(row);
    const liesInside = each?.function === code.name && each.module === code.module;
    return each === code || (code.kind !== "loop" && liesInside);
  });
  if (own.size === 0) return null;
  return (
    <>
      <h3>
        Limits <small>of self time, summed over all contexts</small>
      </h3>
      <Accounts table={own.where((row) => row < most)} />
    </>
  );
}

export function BottlenecksTab(): JSX.Element {
  const { report, result, side } = useApp();
  const table = result.view("bottlenecks");
  if (!hasTimes(result)) return <NotCollected result={result} what="times" />;
  if (table.size === 0) return <Empty>No loop or function ran long enough to be sampled.</Empty>;
  return (
    <Scroller class="summary narrow" name="page">
      <h2>
        Bottlenecks{report.isComparison && ` of ${letterOf(side)}`}{" "}
        <small>what limits each hot loop, and the account of its time</small>
      </h2>
      {result.data
        .table("bottlenecks")
        .list("notes")
        .map((note) => (
          <p key={note} class="notice" role="note">
            <span>{withCode(note)}</span>
          </p>
        ))}
      <Accounts table={table} />
    </Scroller>
  );
}
