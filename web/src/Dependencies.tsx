// Shows each loop's verdict, and both ends of its dependences in the source.
import type { JSX } from "preact";

import { columnsOf, wordsColumn } from "./columns";
import type { Result } from "./data/report";
import { letterOf, type Sheet } from "./data/sheet";
import { range, Table } from "./data/table";
import { fittedCode, fittedName, place, shortPlaces } from "./names";
import { NotCollected } from "./reasons";
import { type App, useApp } from "./state";
import { Empty, Pane, Split, Title } from "./ui/controls";
import { Excerpt } from "./ui/Excerpt";
import { Grid } from "./ui/Grid";
import { Scroller } from "./ui/Scroller";
import { SearchBox, useSearch } from "./ui/Search";

const mostListed = 40;
const noLoop = "No loop ran long enough to be watched.";

function End(props: { result: Result; table: Table; row: number; end: string }): JSX.Element {
  const { result, table, row, end } = props;
  const text = (key: string): string => table.text(`${end}_${key}`, row);
  return (
    <div class="snippet" data-end={end}>
      <p class="note" title={text("file")}>
        {end === "source" ? "First" : "Later"} {text("access")}{" "}
        {text("file") && `at ${shortPlaces(place(text("file"), text("line")), 32)} `}in{" "}
        {fittedName(text("function"), 48)}
      </p>
      <Excerpt result={result} file={text("file")} line={Number(text("line"))} />
    </div>
  );
}

function Details({ loops, row }: { loops: Sheet; row: number }): JSX.Element {
  const { report } = useApp();
  const result = report.results[loops.sideOf(row)] ?? report.results[0];
  const tableAt = (key: string): Table => {
    const cell = loops.cell(key, row);
    return cell instanceof Table ? cell : Table.empty;
  };
  const [facts, dependences] = [tableAt("facts"), tableAt("dependences")];
  return (
    <Scroller class="dependences" name="details" subject={String(row)}>
      <dl>
        {facts.rows().map((at) => (
          <div key={at}>
            <dt>{facts.text("label", at)}</dt>
            <dd>
              {facts.text("value", at)}{" "}
              {facts.text("detail", at) && <span class="note">({facts.text("detail", at)})</span>}
            </dd>
          </div>
        ))}
      </dl>
      {dependences
        .rows()
        .slice(0, mostListed)
        .map((at) => (
          <section key={at}>
            <h3>{dependences.text("dependence", at)}</h3>
            <End result={result} table={dependences} row={at} end="source" />
            <End result={result} table={dependences} row={at} end="sink" />
          </section>
        ))}
      {dependences.size > mostListed && (
        <p class="note">
          The JSON of <code>--view dependencies</code> has all {dependences.size}.
        </p>
      )}
    </Scroller>
  );
}

function Loops({ sheet, current }: { sheet: Sheet; current: number }): JSX.Element {
  const app = useApp();
  const rows = {
    name: "Loops",
    sheet,
    sortKey: "total_time",
    current,
    onSelect: (row: number) => app.select(sheet.code(row)?.subject),
  };
  const search = useSearch(rows, { keys: ["verdict", "dependence", "obstacle"] });
  const isPaired = app.operation.length > 1;
  const columns = [
    ...[
      { key: "verdict", title: "Verdict", width: isPaired ? 190 : 104, priority: 9 },
      { key: "dependence", title: "Binds most", width: 220, grows: true, priority: 8 },
      { key: "lanes", title: "Safe lanes", width: 92, priority: 6 },
      { key: "obstacle", title: "Obstacle", width: 124, priority: 4 },
    ].map((spec) => wordsColumn(app, sheet, spec)),
    ...columnsOf(sheet, {
      total_time: 7,
      ...(!isPaired && { watched_iterations: 3 }),
      vector_efficiency: 5,
    }),
  ];
  const bar = (
    <>
      <Title note="may their iterations run side by side?">Loops</Title>
      <SearchBox label="Search the loops" search={search} />
    </>
  );
  return (
    <Pane label="Loops" bar={bar}>
      <Grid
        {...rows}
        heading="Loop"
        columns={columns}
        search={search}
        leastLabelWidth={340}
        whyEmpty={noLoop}
        onActivate={(row) => app.goTo(sheet.code(row)?.subject, { tab: "survey", pane: "source" })}
      />
    </Pane>
  );
}

/** The selected loop, or the hottest in the selected function, or the first that has a verdict. */
function shownRow({ report, state }: App, loops: Sheet): number {
  const selected = report.codesOf(state.selected).find(Boolean);
  const isNear = (row: number): boolean =>
    loops.code(row)?.function === selected?.function &&
    (selected?.kind !== "loop" || loops.code(row)?.name === selected.name);
  const rows = range(loops.size);
  const hasVerdict = (row: number): boolean => loops.text("verdict", row) !== "unknown";
  return loops.rowsOf(state.selected)[0] ?? rows.find(isNear) ?? rows.find(hasVerdict) ?? 0;
}

export function Dependencies(): JSX.Element {
  const app = useApp();
  const loops = app.report.view("dependencies");
  if (loops.size === 0) {
    if (!app.result.data.table("dependencies").text("missing")) return <Empty>{noLoop}</Empty>;
    return <NotCollected result={app.result} what="dependences" />;
  }
  const shown = shownRow(app, loops);
  const code = loops.code(shown);
  const whose = app.report.isComparison ? `in ${letterOf(loops.sideOf(shown))}` : undefined;
  return (
    <Split name="loops" direction="column" percent={42}>
      <Loops sheet={loops} current={shown} />
      <Pane label="Dependences" bar={<Title note={whose}>{code && fittedCode(code, 100)}</Title>}>
        <Details loops={loops} row={shown} />
      </Pane>
    </Split>
  );
}
