// Shows each loop's verdict, and both ends of its dependences in the source.
import type { JSX } from "preact";

import { columnsOf, type ColumnSpec } from "./columns";
import type { Result } from "./data/report";
import type { Sheet } from "./data/sheet";
import { Table } from "./data/table";
import { fittedName, place } from "./format";
import { useApp } from "./state";
import { Empty, Pane, Split, Title } from "./ui/controls";
import { Excerpt } from "./ui/Excerpt";
import { Grid } from "./ui/Grid";

const mostListed = 40;

function End(props: { result: Result; table: Table; row: number; end: string }): JSX.Element {
  const { result, table, row, end } = props;
  const text = (key: string): string => table.text(`${end}_${key}`, row);
  return (
    <div class="snippet" data-end={end}>
      <p class="note" title={text("file")}>
        {end === "source" ? "First" : "Later"} {text("access")}{" "}
        {text("file") && `at ${place(text("file"), text("line"))} `}in{" "}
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
    <div class="dependences">
      <dl>
        {facts.rows().map((at) => (
          <div key={at}>
            <dt>{facts.text("label", at)}</dt>
            <dd>
              {facts.text("value", at)} <span class="note">{facts.text("detail", at)}</span>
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
        <p class="note">The JSON of `--view dependencies` has all {dependences.size}.</p>
      )}
    </div>
  );
}

export function Dependencies(): JSX.Element {
  const { report, result, state, select } = useApp();
  const loops = report.view("dependencies");
  if (loops.size === 0) {
    const missing = result.data.table("dependencies").text("missing");
    if (!missing) return <Empty>No loop ran long enough to be watched.</Empty>;
    return (
      <Empty command={`eaves run -- ${result.data.text("command")}`}>
        This result has no dependences. To collect them:
      </Empty>
    );
  }

  const words = (key: string, title: string, width: number, priority: number): ColumnSpec => ({
    key,
    title,
    width,
    priority,
    draw: (row) => {
      const text = [...new Set(loops.onSides(row, (table, own) => table.text(key, own)))]
        .filter(Boolean)
        .join(" → ");
      return (
        <span class="words" title={text} data-value={text}>
          {text}
        </span>
      );
    },
  });
  const columns = [
    words("verdict", "Verdict", report.isComparison ? 190 : 104, 9),
    words("dependence", "Binds most", 300, 8),
    words("lanes", "Safe lanes", 84, 6),
    words("obstacle", "Obstacle", 116, 4),
    ...columnsOf(loops, { total_time: 7, watched_iterations: 3, vector_efficiency: 5 }),
  ];
  const [chosen] = loops.rowsOf(state.selected);
  const shown = chosen ?? 0;
  return (
    <Split direction="column" percent={42}>
      <Pane label="Loops" bar={<Title note="may their iterations run side by side?">Loops</Title>}>
        <Grid
          name="Loops"
          heading="Loop"
          sheet={loops}
          columns={columns}
          sortKey="total_time"
          leastLabelWidth={300}
          current={shown}
          onSelect={(row) => select(loops.code(row)?.subject)}
          onActivate={(row) => select(loops.code(row)?.subject, { tab: "survey", pane: "source" })}
        />
      </Pane>
      <Pane label="Dependences" bar={<Title>{loops.code(shown)?.name}</Title>}>
        <Details loops={loops} row={shown} />
      </Pane>
    </Split>
  );
}
