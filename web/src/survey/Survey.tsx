// Shows the bottom-up list above the top-down tree, and beside them the details of the selection.
import type { JSX } from "preact";
import { useCallback, useMemo } from "preact/hooks";

import { columnsFor } from "../columns";
import type { Sheet } from "../data/sheet";
import { range } from "../data/table";
import { counted } from "../format";
import { useChoice } from "../kept";
import { followedOf, followedSubject, oneOf, useApp } from "../state";
import { Buttons, Pane, Split, Tabs, Title } from "../ui/controls";
import { Grid } from "../ui/Grid";
import { ancestorsOf } from "../ui/outline";
import { SearchBox, Stepper, useSearch } from "../ui/Search";
import { Analytics } from "./Analytics";
import { instancesOf, selectContext, selectedContext, shareOfContext } from "./contexts";
import { Flame } from "./Flame";
import { Assembly, Source } from "./Listing";

export const nothingRan = "The result has no function: the program ended before any ran.";

/** Returns the key to sort by: time, or instructions if the run was too short for a sample. */
export const measureOf = (sheet: Sheet, extent: "self" | "total"): string =>
  sheet.peak(`${extent}_time`) > 0 ? `${extent}_time` : `${extent}_instructions`;

/** The row with the most self work, of those that belong to a group. */
export function hottestRow(sheet: Sheet): number {
  const weight = (row: number): number =>
    sheet.code(row)?.group ? sheet.weight(measureOf(sheet, "self"), row) : -1;
  return range(sheet.size).reduce((best, row) => (weight(row) > weight(best) ? row : best), 0);
}

/** The rows to open so that every context with a twentieth of the work is seen. */
export function hotPaths(tree: Sheet): Set<number> {
  const weight = (row: number): number => tree.weight(measureOf(tree, "total"), row);
  const rows = [-1];
  const least = tree.peak(measureOf(tree, "total")) / 20;
  for (const row of rows)
    rows.push(...tree.children(row).filter((child) => least > 0 && weight(child) >= least));
  return ancestorsOf(tree, rows.slice(1));
}

export function Abridged(): JSX.Element | null {
  const { result } = useApp();
  const folded = useMemo(() => result.folded, [result]);
  return folded === 0 ? null : (
    <p class="footnote">
      {counted(folded, "negligible context is", "negligible contexts are")} folded.{" "}
      <code>{result.reportCommand} --open</code> has them all.
    </p>
  );
}

function BottomUp({ subject }: { subject?: string }): JSX.Element {
  const app = useApp();
  const { report, select } = app;
  const sheet = report.bottomUp;
  const [kind, setKind] = useChoice("kind", ["all", "function", "loop"]);
  const keep = useCallback(
    (row: number) => kind === "all" || (sheet.code(row)?.kind === "loop") === (kind === "loop"),
    [sheet, kind],
  );
  const rows = {
    name: "Bottom-up",
    sheet,
    sortKey: measureOf(sheet, "self"),
    keep,
    current: sheet.rowsOf(subject)[0],
    onSelect: (row: number) => select(sheet.code(row)?.subject),
  };
  const search = useSearch(rows);
  const bar = (
    <>
      <Title note="summed over all contexts">Bottom-up</Title>
      <Buttons
        label="Kind"
        choices={[
          ["all", "All"],
          ["function", "Functions"],
          ["loop", "Loops"],
        ]}
        value={kind}
        onChange={setKind}
      />
      <SearchBox label="Search the list" search={search} />
    </>
  );
  return (
    <Pane label="Bottom-up" bar={bar}>
      <Grid
        {...rows}
        heading="Function or loop"
        columns={columnsFor(app, sheet, "surveyColumns")}
        search={search}
        basis={kind}
        whyEmpty={kind === "loop" ? "The result has no loops." : nothingRan}
      />
    </Pane>
  );
}

function TopDown({ subject }: { subject?: string }): JSX.Element {
  const app = useApp();
  const { report, state, set } = app;
  const tree = report.topDown;
  const shape = oneOf(state.tree, ["tree", "total_time", "total_flop"]);
  const context = selectedContext(app);
  const instances = useMemo(() => instancesOf(tree, subject), [tree, subject]);

  // The tree follows a selection that was made elsewhere, and holds still under its own.
  const followed = followedSubject(state);
  const opened = useMemo(() => {
    const rows = tree.rowsOf(followed);
    return rows.length > 0 ? ancestorsOf(tree, rows) : hotPaths(tree);
  }, [tree, followed]);

  const rows = {
    name: "Top-down",
    sheet: tree,
    sortKey: measureOf(tree, "total"),
    current: context,
    onSelect: (row: number) => selectContext(app, row),
  };
  const search = useSearch(rows);
  const bar = (
    <>
      <Tabs
        label="Top-down"
        choices={[
          ["tree", "Top-down"],
          ["total_time", "Time flames"],
          ["total_flop", "FLOP flames"],
        ]}
        value={shape}
        onChange={(tree) => set({ tree })}
      />
      <span class="note grow">
        {shape === "tree" ? "one row per context" : "double-click to zoom"}
      </span>
      {instances.length > 1 && (
        <Stepper {...rows} rows={instances} words={["instance", "instances"]} />
      )}
      <SearchBox label="Search the tree" search={search} />
    </>
  );
  const isInstance = (row: number): boolean => !!subject && tree.code(row)?.subject === subject;
  const remark = (row: number): JSX.Element | false => {
    if (!isInstance(row) || instances.length < 2) return false;
    const { percent, of } = shareOfContext(app, row);
    return (
      <span class="badge" title={`${percent} of its ${of} in all contexts`}>
        {percent}
      </span>
    );
  };
  return (
    <Pane label="Top-down" bar={bar}>
      {shape === "tree" ? (
        <Grid
          {...rows}
          heading="Calling context"
          columns={columnsFor(app, tree, "surveyColumns")}
          search={search}
          opened={opened}
          basis={followedOf(state)}
          inView={instances[0]}
          isMarked={isInstance}
          remark={remark}
          whyEmpty={nothingRan}
        />
      ) : (
        <Flame
          measure={shape}
          marked={context === undefined ? instances : [context]}
          search={search}
        />
      )}
      <Abridged />
    </Pane>
  );
}

export function Survey(): JSX.Element {
  const app = useApp();
  const { report, state, set } = app;
  const hottest = useMemo(
    () => report.bottomUp.code(hottestRow(report.bottomUp))?.subject,
    [report],
  );
  const subject = state.selected ?? (state.context ? undefined : hottest);
  const pane = oneOf(state.pane, ["analytics", "source", "assembly"]);
  const tabs = (
    <Tabs
      label="Selection"
      choices={[
        ["analytics", "Code Analytics"],
        ["source", "Source"],
        ["assembly", "Assembly"],
      ]}
      value={pane}
      onChange={(pane) => set({ pane })}
    />
  );
  return (
    <Split
      name={pane === "analytics" ? "analytics" : "listing"}
      direction="row"
      percent={pane === "analytics" ? 70 : 52}
    >
      <Split name="list" direction="column" percent={42}>
        <BottomUp subject={subject} />
        <TopDown subject={subject} />
      </Split>
      <Pane label="Selection" bar={tabs}>
        {pane === "analytics" && <Analytics subject={subject} context={selectedContext(app)} />}
        {pane === "source" && <Source subject={subject} />}
        {pane === "assembly" && <Assembly subject={subject} />}
      </Pane>
    </Split>
  );
}
