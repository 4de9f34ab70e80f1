// The function profile: flat, by process, as a tree and as a graph, under a choice of groups.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { columnsFor, columnsOf } from "../columns";
import { callGraph, processNames } from "../data/grouping";
import { jointName, Sheet } from "../data/sheet";
import { type Table } from "../data/table";
import { useKeptRow } from "../kept";
import { fittedName } from "../names";
import { oneOf, useApp } from "../state";
import { Abridged, hotPaths, hottestRow, measureOf, nothingRan } from "../survey/Survey";
import { Pane, Split, Tabs, Title } from "../ui/controls";
import { Grid, type GridProps } from "../ui/Grid";
import { MenuButton } from "../ui/Menu";
import { type Rows, type Search, SearchBox, useSearch } from "../ui/Search";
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
import { basisOf, GroupingNote, useSheet } from "./sheets";

/** What the views of the function profile are given. */
interface Shown extends Rows {
  search?: Search;
  basis: string;
}

/** A grid with the profile's columns and menu. */
function ProfileGrid(props: Shown & Partial<GridProps>): JSX.Element {
  const app = useApp();
  const { sheet } = props;
  return (
    <>
      <Grid
        heading="Function"
        columns={columnsFor(app, sheet, "profileColumns")}
        whyEmpty={nothingRan}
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

function Balance(props: Shown): JSX.Element {
  const app = useApp();
  const { sheet } = props;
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
        {...props}
        columns={[...usual, ...spread]}
        leastLabelWidth={360}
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

function Tree(props: Shown): JSX.Element {
  const opened = useMemo(() => hotPaths(props.sheet), [props.sheet]);
  return (
    <>
      <ProfileGrid {...props} heading="Calling context" opened={opened} />
      <Abridged />
    </>
  );
}

function Edges(props: {
  title: string;
  note: string;
  whyEmpty: string;
  table: Table;
  flat: Sheet;
  basis: string;
}): JSX.Element {
  const { title, basis } = props;
  const app = useApp();
  const sheet = useMemo(() => new Sheet([props.table]), [props.table]);
  const sortKey = measureOf(sheet, "total");
  const [chosen, choose] = useKeptRow(title, sheet.size, basis);
  // After a step the heaviest row is the current one, so that Enter goes on from there.
  const [hasStepped, setHasStepped] = useState(false);
  const heaviest = [...sheet.children(-1)].sort(
    (x, y) => sheet.weight(sortKey, y) - sheet.weight(sortKey, x),
  )[0];
  return (
    <Pane label={title} bar={<Title note={props.note}>{title}</Title>}>
      <ProfileGrid
        name={title}
        columns={columnsFor(app, props.flat, "profileColumns")}
        {...{ sheet, sortKey, basis }}
        whyEmpty={props.whyEmpty}
        current={chosen ?? (hasStepped ? heaviest : undefined)}
        onSelect={choose}
        onActivate={(row) => {
          setHasStepped(true);
          app.goTo(sheet.code(row)?.subject);
        }}
      />
    </Pane>
  );
}

function Graph(props: Shown): JSX.Element {
  const app = useApp();
  const flat = props.sheet;
  const code = flat.code(props.current ?? 0);
  const { callers, callees } = useMemo(
    () => callGraph(app.result, closedGroups(app, 0), code?.subject ?? ""),
    [flat, code],
  );
  const name = fittedName(code?.name ?? "", 48);
  const common = { flat, basis: `${props.basis} ${code?.subject ?? ""}` };
  const orLight =
    useMemo(() => app.result.folded, [app.result]) > 0
      ? ", but for functions too light for this page"
      : "";
  return (
    <>
      <Split name="functions" direction="row" percent={38}>
        <ProfileGrid {...props} onClick={(row) => app.goTo(flat.code(row)?.subject)} />
        <Split name="callers" direction="column" percent={45}>
          <Edges
            {...common}
            title="Callers"
            note={`the work of ${name} under each; double-click to go there`}
            whyEmpty={`Nothing calls ${name}${orLight}.`}
            table={callers}
          />
          <Edges
            {...common}
            title="Callees"
            note={`their work under ${name}`}
            whyEmpty={`${name} calls nothing${orLight}.`}
            table={callees}
          />
        </Split>
      </Split>
      <Abridged />
    </>
  );
}

const views = [
  ["flat", "Flat Profile", ProfileGrid],
  ["balance", "Load Balance", Balance],
  ["tree", "Call Tree", Tree],
  ["graph", "Call Graph", Graph],
  ["messages", "Messages", Messages],
] as const;

export function Profile(): JSX.Element {
  const app = useApp();
  const { selected } = app.state;
  const offered = views.filter(([name]) => name !== "graph" || !app.report.isComparison);
  const view = oneOf(
    app.state.profile,
    offered.map(([name]) => name),
  );
  const [, title, Content] = offered.find(([name]) => name === view) ?? views[0];
  const shape = view === "balance" || view === "tree" ? view : "flat";
  const sheet = useSheet(shape);
  const basis = basisOf(app, shape);

  // The selection names a function, which has several rows. This is the one that was clicked.
  const [clicked, setClicked] = useKeptRow(`${title}.row`, sheet.size, basis);
  const isStillIt = clicked !== undefined && sheet.code(clicked)?.subject === selected;
  const current = isStillIt ? clicked : heaviestRow(sheet, selected);
  const rows: Rows = {
    name: view === "graph" ? "Functions" : title,
    sheet,
    sortKey: measureOf(sheet, view === "tree" ? "total" : "self"),
    current: view === "graph" ? (current ?? hottestRow(sheet)) : current,
    onSelect: (row) => {
      setClicked(row);
      app.select(sheet.code(row)?.subject);
    },
  };
  const search = useSearch(rows, { name: "Functions" });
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
      {view !== "messages" && <SearchBox label="Search functions" search={search} />}
    </>
  );
  return (
    <Pane label="Function profile" bar={bar}>
      <Content {...rows} search={search} basis={basis} />
    </Pane>
  );
}
