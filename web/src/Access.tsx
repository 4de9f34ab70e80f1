// Shows the loops whose accesses were traced, and how each access moves through memory.
import type { JSX } from "preact";
import { useCallback } from "preact/hooks";

import { changingText, columnsOf, type ColumnSpec, wordsColumn } from "./columns";
import type { Sheet } from "./data/sheet";
import { format } from "./format";
import { useChoice, useKeptRow } from "./kept";
import { fittedName, fitWidth, place, shortPlaces, textWidth } from "./names";
import { NotCollected } from "./reasons";
import { useApp } from "./state";
import { Buttons, Empty, Pane, Split, Title } from "./ui/controls";
import { Excerpt } from "./ui/Excerpt";
import { Key, StackedBar } from "./ui/figures";
import { Grid } from "./ui/Grid";
import { cellFontSize, CodeLabel, labelMargin } from "./ui/labels";
import { SearchBox, useSearch } from "./ui/Search";

const strides = [
  ["percent_unit", "unit stride", "var(--series-0)"],
  ["percent_constant", "constant", "var(--series-1)"],
  ["percent_variable", "variable", "var(--series-6)"],
] as const;

// Each kind of stride has a shape of its own, so that colour is not needed to tell them apart.
const severities = [
  ["Uniform: the same address", "M5 8a3 3 0 1 0 6 0 3 3 0 1 0-6 0"],
  ["Unit stride: consecutive elements", "M3 8a5 5 0 1 0 10 0A5 5 0 1 0 3 8"],
  ["Constant stride: part of each cache line is wasted", "M8 2.5 14 13H2z"],
  ["Irregular: it cannot be prefetched", "M8 1.8 14.2 8 8 14.2 1.8 8z"],
  ["Gather or scatter: one access for each lane", "M3 3h10v10H3z"],
] as const;

/** An access with several kinds of stride has the sign of the worst. */
function Stride({ sheet, row }: { sheet: Sheet; row: number }): JSX.Element {
  const level = Number(sheet.cell("worst_severity", row));
  const [kind, shape] = severities[level] ?? severities[0];
  const meaning = level === sheet.cell("severity", row) ? kind : `In part. ${kind}`;
  const text = changingText(useApp(), sheet, "pattern", row).replace(/!+ /g, "");
  return (
    <>
      <svg class={`severity level-${level}`} viewBox="0 0 16 16" role="img" aria-label={meaning}>
        <title>{meaning}</title>
        <path d={shape} />
      </svg>
      <span class="words" title={text}>
        {text}
      </span>
    </>
  );
}

function AccessLabel(props: { sheet: Sheet; row: number; width: number }): JSX.Element {
  const text = (key: string): string => props.sheet.text(key, props.row);
  const at = place(text("file"), text("line"));
  const twin = text("twin") && ` ‹${text("twin")}›`;
  const name = (length: number): string =>
    at ? shortPlaces(at, length) : fittedName(text("function"), length);
  const room = props.width - 44 - textWidth(twin, cellFontSize);
  return (
    <span class="label" title={`${at}\nin ${text("function")}`} data-name={text("id")}>
      <span class="serial">{text("id")}</span>
      <span class="base">{fitWidth(name, room, cellFontSize)}</span>
      {twin && <span class="mark">{twin}</span>}
    </span>
  );
}

function Snippet({ sheet, row }: { sheet: Sheet; row: number }): JSX.Element {
  const { report } = useApp();
  const text = (key: string): string => sheet.text(key, row);
  const bytes = (key: string): string => format(Number(text(key)), "bytes");
  const result = report.results[sheet.sideOf(row)] ?? report.results[0];
  const shares = ["uniform", "unit", "constant", "irregular"].flatMap((type) => {
    const percent = Number(sheet.cell(`percent_${type}`, row));
    return percent ? [`${format(percent, "percent")} ${type}`] : [];
  });
  const facts = [
    `${text("id")} in ${fittedName(text("function"), 60)}`,
    shares.join(", "),
    `elements of ${bytes("element_bytes")}`,
    text("variable_kind") &&
      `${text("variable_kind")} variable${text("size") && ` of ${bytes("size")}`}`,
    text("address") && `at ${text("address")}`,
    text("allocation_path") && `allocated at ${text("allocation_path")}`,
  ];
  return (
    <div class="snippet docked">
      <Excerpt result={result} file={text("file")} line={Number(text("line"))} />
      <p class="note">{facts.filter(Boolean).join("  ·  ")}</p>
    </div>
  );
}

function Sites({ sheet }: { sheet: Sheet }): JSX.Element {
  const { report, state, select, goTo } = useApp();
  const rows = {
    name: "Sites",
    sheet,
    sortKey: "time",
    current: sheet.rowsOf(state.selected)[0],
    onSelect: (row: number) => select(sheet.code(row)?.subject),
  };
  const search = useSearch(rows);
  const drawStrides = (row: number): JSX.Element => (
    <span class="stacks">
      {sheet.onSides(row, (table, own) => (
        <StackedBar
          parts={strides.map(([key, name, colour]) => ({
            name,
            colour,
            value: table.number(key, own) ?? 0,
          }))}
        />
      ))}
    </span>
  );
  const isLowerBound = sheet.sides.some((table) => table.cell("footprint_is_lower_bound", 0));
  const columns: ColumnSpec[] = [
    {
      key: "percent_unit",
      title: report.isComparison ? "Strides in A and B" : "Strides",
      width: 160,
      draw: drawStrides,
      priority: 9,
    },
    ...columnsOf(sheet, {
      time: 8,
      footprint: 7,
      percent_line_used: 6,
      mean_trips: 5,
      l2_bytes: 4,
      l3_bytes: 3,
      dram_bytes: 2,
    }).map((spec) => ({
      ...spec,
      ...(spec.key === "footprint" && isLowerBound && { title: "Footprint ≥" }),
    })),
  ].filter(({ key }) => sheet.column(key));
  const bar = (
    <>
      <Title note="traffic of L2, L3 and DRAM is modelled">Sites</Title>
      {strides.map(([key, name, colour]) => (
        <Key key={key} colour={colour}>
          {name}
        </Key>
      ))}
      <SearchBox label="Search the sites" search={search} />
    </>
  );
  return (
    <Pane label="Sites" bar={bar}>
      <Grid
        {...rows}
        heading="Site"
        columns={columns}
        search={search}
        leastLabelWidth={300}
        whyEmpty="The traced loops are too light for this page."
        onActivate={(row) => goTo(sheet.code(row)?.subject, { tab: "survey", pane: "source" })}
      />
    </Pane>
  );
}

function Accesses({ sheet, site }: { sheet: Sheet; site?: string }): JSX.Element {
  const app = useApp();
  const [scope, setScope] = useChoice("scope", ["site", "all"]);
  const shown = scope === "site" ? site : undefined;
  const keep = useCallback(
    (row: number) => !shown || sheet.code(row)?.subject === shown,
    [sheet, shown],
  );
  const [chosen, choose] = useKeptRow("access", sheet.size);
  const current = chosen !== undefined && keep(chosen) ? chosen : undefined;
  const rows = { name: "Accesses", sheet, sortKey: "id", keep, current, onSelect: choose };
  const search = useSearch(rows, {
    keys: ["id", "name", "function", "pattern", "access", "variable", "source"],
  });
  const openSource = (row: number): void =>
    app.goTo(sheet.code(row)?.subject, {
      tab: "survey",
      pane: "source",
      line: sheet.text("file", row) && `${sheet.text("file", row)}:${sheet.text("line", row)}`,
    });
  const columns: ColumnSpec[] = [
    {
      key: "pattern",
      sortKey: "worst_severity",
      title: "Stride",
      width: app.operation.length > 1 ? 230 : 190,
      grows: true,
      draw: (row) => <Stride sheet={sheet} row={row} />,
      priority: 9,
    },
    wordsColumn(app, sheet, { key: "access", title: "Access", width: 76, priority: 7 }),
    ...columnsOf(sheet, { count: 6 }),
    wordsColumn(app, sheet, {
      key: "variable",
      title: "Variable",
      width: 150,
      grows: true,
      priority: 8,
    }),
    {
      key: "site",
      title: "Site",
      width: 260,
      grows: true,
      draw: (row, width) =>
        sheet.code(row) ? (
          <CodeLabel sheet={sheet} row={row} width={width - labelMargin} />
        ) : (
          fitWidth((length) => shortPlaces(sheet.text("site", row), length), width, cellFontSize)
        ),
      priority: 5,
    },
  ];
  const bar = (
    <>
      <Title note="strides are in elements; click a row for its snippet, double-click for the source">
        Accesses
      </Title>
      {site && (
        <Buttons
          label="Scope"
          choices={[
            ["site", "Selected site"],
            ["all", "All sites"],
          ]}
          value={scope}
          onChange={setScope}
        />
      )}
      <SearchBox label="Search the accesses" search={search} />
    </>
  );
  return (
    <Pane label="Accesses" bar={bar}>
      <Grid
        {...rows}
        heading="Source"
        columns={columns}
        search={search}
        basis={shown}
        leastLabelWidth={240}
        label={(row, width) => <AccessLabel sheet={sheet} row={row} width={width} />}
        whyEmpty={`No access to memory was traced in ${shown ? "this loop itself" : "any loop"}.`}
        onActivate={openSource}
      />
      {current !== undefined && <Snippet sheet={sheet} row={current} />}
    </Pane>
  );
}

export function Access(): JSX.Element {
  const { report, result, state } = useApp();
  const [sites, accesses] = [report.view("locality"), report.view("access")];
  if (accesses.size === 0 && sites.size === 0) {
    if (result.data.table("access").columns.has("rows"))
      return <Empty>No loop ran long enough to be traced.</Empty>;
    return <NotCollected result={result} what="memory access patterns" />;
  }
  const site = sites.rowsOf(state.selected).length > 0 ? state.selected : undefined;
  return (
    <Split name="sites" direction="column" percent={36}>
      <Sites sheet={sites} />
      <Accesses sheet={accesses} site={site} />
    </Split>
  );
}
