// The function profile: flat, by process, as a tree and as a graph, under a choice of groups.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { columnsFor, columnsOf } from "../columns";
import { callGraph, processNames } from "../data/grouping";
import { jointName, Sheet } from "../data/sheet";
import { type Table } from "../data/table";
import { fittedName } from "../format";
import { oneOf, useApp } from "../state";
import { Abridged, hotPaths, hottestRow, measureOf } from "../survey/Survey";
import { Pane, Search, Split, Tabs, Title } from "../ui/controls";
import { Grid, type GridProps } from "../ui/Grid";
import { MenuButton } from "../ui/Menu";
import {
  closedGroups,
  functionMenu,
  groupingTitle,
  processGrouping,
  processMenu,
  processTitle,
} from "./groups";
import { Messages } from "./Messages";
import { busiestFunctions, Pies } from "./Pies";
import { GroupingNote, useCallTree, useFlatProfile, useLoadBalance } from "./sheets";

/** A grid with the profile's columns and menu, whose selection is the page's. */
function ProfileGrid(props: Pick<GridProps, "name" | "sheet"> & Partial<GridProps>): JSX.Element {
  const app = useApp();
  const { sheet } = props;
  // The selection names a function, which has several rows. This is the one that was clicked.
  const [clicked, setClicked] = useState<{ sheet: Sheet; row: number }>();
  const isStillIt =
    clicked?.sheet === sheet && sheet.code(clicked.row)?.subject === app.state.selected;
  const onSelect = (row: number): void => {
    setClicked({ sheet, row });
    app.select(sheet.code(row)?.subject);
  };
  return (
    <>
      <Grid
        heading="Function"
        columns={columnsFor(app, sheet, "profileColumns")}
        sortKey={measureOf(sheet, "self")}
        current={isStillIt ? clicked.row : heaviestRow(sheet, app.state.selected)}
        onSelect={onSelect}
        menu={(row) => [
          ...functionMenu(app, row === undefined ? undefined : sheet.code(row)),
          ...processMenu(app),
        ]}
        {...props}
      />
      <GroupingNote sheet={sheet} />
    </>
  );
}

const heaviestRow = (sheet: Sheet, subject?: string): number | undefined =>
  sheet
    .rowsOf(subject)
    .reduce<number | undefined>(
      (best, row) =>
        best === undefined || sheet.weight("total_time", row) > sheet.weight("total_time", best)
          ? row
          : best,
      undefined,
    );

function Flat({ query }: { query: string }): JSX.Element {
  return <ProfileGrid name="Flat Profile" sheet={useFlatProfile()} query={query} />;
}

function Balance({ query }: { query: string }): JSX.Element {
  const app = useApp();
  const sheet = useLoadBalance();
  const names = app.report.results.map((result, side) =>
    processNames(result, processGrouping(app, side)),
  );
  const opened = useMemo(
    () => new Set((names[0]?.length ?? 0) > 8 ? [] : busiestFunctions(sheet).slice(0, 3)),
    [sheet],
  );
  const label = (row: number): JSX.Element | undefined => {
    const position = sheet.cell("position", row);
    if (typeof position !== "number") return undefined;
    const hasRow = (side: number): boolean =>
      !!sheet.options.groupingsFit || sheet.rowOn(side, row) !== undefined;
    const name = jointName(names.map((own, side) => (hasRow(side) ? own[position] : undefined)));
    return <span class="label process">{name}</span>;
  };
  const usual = columnsFor(app, sheet, "profileColumns");
  const spread = columnsOf(sheet, { min_time: -5, mean_time: -4, max_time: -3, imbalance: -2 });
  return (
    <>
      {!app.report.isComparison && <Pies sheet={sheet} names={names[0] ?? []} />}
      <ProfileGrid
        name="Load Balance"
        sheet={sheet}
        columns={[...usual, ...spread]}
        leastLabelWidth={360}
        query={query}
        opened={opened}
        label={label}
      />
      {app.result.data.table("balance_each").cell("lacks_shares") && (
        <p class="footnote">
          The lightest functions are left out.{" "}
          <code>{app.result.reportCommand} --view balance</code> has them all.
        </p>
      )}
    </>
  );
}

function Tree({ query }: { query: string }): JSX.Element {
  const sheet = useCallTree();
  const opened = useMemo(() => hotPaths(sheet), [sheet]);
  return (
    <>
      <ProfileGrid
        name="Call Tree"
        heading="Calling context"
        sheet={sheet}
        sortKey={measureOf(sheet, "total")}
        query={query}
        opened={opened}
      />
      <Abridged />
    </>
  );
}

function Edges(props: { title: string; note: string; table: Table; flat: Sheet }): JSX.Element {
  const app = useApp();
  const sheet = useMemo(() => new Sheet([props.table]), [props.table]);
  const [current, setCurrent] = useState<{ sheet: Sheet; row: number }>();
  return (
    <Pane label={props.title} bar={<Title note={props.note}>{props.title}</Title>}>
      <ProfileGrid
        name={props.title}
        columns={columnsFor(app, props.flat, "profileColumns")}
        sheet={sheet}
        sortKey={measureOf(sheet, "total")}
        current={current?.sheet === sheet ? current.row : undefined}
        onSelect={(row) => setCurrent({ sheet, row })}
        onActivate={(row) => app.select(sheet.code(row)?.subject)}
      />
    </Pane>
  );
}

function Graph({ query }: { query: string }): JSX.Element {
  const app = useApp();
  const flat = useFlatProfile();
  const row = flat.rowsOf(app.state.selected)[0] ?? hottestRow(flat);
  const code = flat.code(row);
  const { callers, callees } = useMemo(
    () => callGraph(app.result, closedGroups(app, 0), code?.subject ?? ""),
    [flat, code],
  );
  const name = fittedName(code?.name ?? "", 48);
  return (
    <>
      <Split direction="row" percent={38}>
        <ProfileGrid name="Functions" sheet={flat} query={query} current={row} />
        <Split direction="column" percent={45}>
          <Edges
            title="Callers"
            note={`the work of ${name} under each; double-click to go there`}
            table={callers}
            flat={flat}
          />
          <Edges title="Callees" note={`their work under ${name}`} table={callees} flat={flat} />
        </Split>
      </Split>
      <Abridged />
    </>
  );
}

const views = [
  ["flat", "Flat Profile", Flat],
  ["balance", "Load Balance", Balance],
  ["tree", "Call Tree", Tree],
  ["graph", "Call Graph", Graph],
  ["messages", "Messages", Messages],
] as const;

export function Profile(): JSX.Element {
  const app = useApp();
  const [query, setQuery] = useState("");
  const offered = views.filter(([name]) => name !== "graph" || !app.report.isComparison);
  const view = oneOf(
    app.state.profile,
    offered.map(([name]) => name),
  );
  const [, , Content] = offered.find(([name]) => name === view) ?? views[0];
  const bar = (
    <>
      <Tabs
        label="Function profile"
        choices={offered.map(([name, title]) => [name, title])}
        value={view}
        onChange={(profile) => app.set({ profile })}
      />
      <span class="note grow">
        {view === "tree"
          ? "each row is one calling context"
          : view !== "messages" && "each row is the sum over all its calling contexts"}
      </span>
      {view === "balance" && <MenuButton title={processTitle(app)} sections={processMenu(app)} />}
      {view !== "messages" && (
        <MenuButton title={groupingTitle(app)} sections={functionMenu(app)} />
      )}
      {view !== "messages" && <Search label="Search functions" value={query} onChange={setQuery} />}
    </>
  );
  return (
    <Pane label="Function profile" bar={bar}>
      <Content query={query} />
    </Pane>
  );
}
