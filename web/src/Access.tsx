// Shows the loops whose accesses were traced, and how each access moves through memory.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { columnsOf, type ColumnSpec } from "./columns";
import type { Sheet } from "./data/sheet";
import { range } from "./data/table";
import { fittedName, format, place } from "./format";
import { useApp } from "./state";
import { Buttons, Empty, Icon, Pane, Split, Title } from "./ui/controls";
import { Excerpt } from "./ui/Excerpt";
import { Key, StackedBar, Value } from "./ui/figures";
import { Grid } from "./ui/Grid";

const pageRows = 200;

const strides = [
  ["percent_unit", "unit stride", "var(--series-0)"],
  ["percent_constant", "constant", "var(--series-1)"],
  ["percent_variable", "variable", "var(--series-6)"],
] as const;

// Each kind of stride has a shape of its own, so that colour is not needed to tell them apart.
const severities = [
  ["Uniform: the same address", "M5 8a3 3 0 1 0 6 0 3 3 0 1 0-6 0"],
  ["Unit stride: as good as it gets", "M3 8a5 5 0 1 0 10 0A5 5 0 1 0 3 8"],
  ["Constant stride: part of each cache line is wasted", "M8 2.5 14 13H2z"],
  ["Irregular: it cannot be prefetched", "M8 1.8 14.2 8 8 14.2 1.8 8z"],
  ["Gather or scatter: one access for each lane", "M3 3h10v10H3z"],
] as const;

function Severity({ level }: { level: number }): JSX.Element {
  const [meaning, shape] = severities[level] ?? severities[0];
  return (
    <svg class={`severity level-${level}`} viewBox="0 0 16 16" role="img" aria-label={meaning}>
      <title>{meaning}</title>
      <path d={shape} />
    </svg>
  );
}

function Snippet({ sheet, row }: { sheet: Sheet; row: number }): JSX.Element {
  const { report } = useApp();
  const text = (key: string): string => sheet.text(key, row);
  const result = report.results[sheet.sideOf(row)] ?? report.results[0];
  const shares = ["uniform", "unit", "constant", "irregular"].flatMap((type) => {
    const percent = Number(sheet.cell(`percent_${type}`, row));
    return percent ? [`${format(percent, "percent")} ${type}`] : [];
  });
  const facts = [
    shares.join(", "),
    `elements of ${format(Number(text("element_bytes")), "bytes")}`,
    text("variable_kind") &&
      `${text("variable_kind")} variable${text("size") && ` of ${format(Number(text("size")), "bytes")}`}`,
    text("address") && `at ${text("address")}`,
    text("allocated_at") && `allocated at ${text("allocated_at")}`,
  ];
  return (
    <div class="snippet">
      <Excerpt result={result} file={text("file")} line={Number(text("line"))} />
      <p class="note">{facts.filter(Boolean).join("  ·  ")}</p>
    </div>
  );
}

function Problem({ sheet, row }: { sheet: Sheet; row: number }): JSX.Element {
  const { select, operation } = useApp();
  const [isOpen, setOpen] = useState(false);
  const text = (key: string): string => sheet.text(key, row);
  const changing = (key: string): string =>
    operation.length === 1
      ? text(key)
      : [
          ...new Set(
            sheet.onSides(row, (table, own) => table.text(key, own) || "–").filter(Boolean),
          ),
        ].join(" → ");
  const openSource = (): void =>
    select(sheet.code(row)?.subject, {
      tab: "survey",
      pane: "source",
      line: text("file") && `${text("file")}:${text("line")}`,
    });
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Enter") openSource();
    if (event.key === "ArrowRight" || event.key === "ArrowLeft")
      setOpen(event.key === "ArrowRight");
  };
  const cut = (full: string, shown = full): JSX.Element => <td title={full}>{shown}</td>;
  return (
    <>
      <tr
        tabIndex={0}
        aria-expanded={isOpen}
        data-id={text("id")}
        onClick={() => setOpen(!isOpen)}
        onDblClick={openSource}
        onKeyDown={onKeyDown}
      >
        <th>
          <Icon name={isOpen ? "down" : "chevron"} />
          {text("id")}
        </th>
        <td>
          <Severity level={Number(text("severity"))} />
        </td>
        <td class="right" data-key="stride">
          {changing("stride")}
        </td>
        <td data-key="type">{changing("type")}</td>
        <td>{text("access")}</td>
        <td class="right" data-key="count">
          <Value figure={sheet.figure("count", row, operation)} />
        </td>
        {cut(text("file"), place(text("file"), text("line")))}
        {cut(text("site"))}
        {cut(text("function"), fittedName(text("function"), 36))}
        {cut(text("module"))}
        {cut(text("variable"))}
      </tr>
      {isOpen && (
        <tr class="expansion">
          <td colSpan={11}>
            <Snippet sheet={sheet} row={row} />
          </td>
        </tr>
      )}
    </>
  );
}

const headings = [
  ["ID", 66],
  ["", 28],
  ["Stride", 84, "right"],
  ["Type", 132],
  ["Access", 60],
  ["Count", 84, "right"],
  ["Source"],
  ["Site"],
  ["Function"],
  ["Module"],
  ["Variable"],
] as const;

export function Access(): JSX.Element {
  const { report, result, state, select, operation } = useApp();
  const [sites, problems] = [report.view("locality"), report.view("access")];
  const [scope, setScope] = useState("site");
  const [most, setMost] = useState(pageRows);
  const [site] = sites.rowsOf(state.selected);
  const rows = useMemo(
    () =>
      scope === "site" && site !== undefined
        ? problems.rowsOf(state.selected)
        : range(problems.size),
    [problems, scope, site],
  );
  if (problems.size === 0 && sites.size === 0) {
    const wasTraced = result.data.table("access").columns.has("rows");
    if (wasTraced) return <Empty>No loop ran long enough to be traced.</Empty>;
    return (
      <Empty command={`eaves run -- ${result.data.text("command")}`}>
        This result has no memory access patterns. To collect them:
      </Empty>
    );
  }

  const drawStrides = (row: number): JSX.Element => (
    <span class="stacks">
      {sites.onSides(row, (table, own) => (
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
  const isLowerBound = sites.sides.some((table) => table.cell("footprint_is_lower_bound", 0));
  const columns: ColumnSpec[] = [
    {
      key: "percent_unit",
      title: report.isComparison ? "Strides in A and B" : "Strides",
      width: 200,
      draw: drawStrides,
      priority: 9,
    },
    ...columnsOf(sites, {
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
      width: 96,
    })),
  ].filter(({ key }) => sites.column(key));
  const siteBar = (
    <>
      <Title note="traffic of L2, L3 and DRAM is modelled">Sites</Title>
      {strides.map(([key, name, colour]) => (
        <Key key={key} colour={colour}>
          {name}
        </Key>
      ))}
    </>
  );
  const problemBar = (
    <>
      <Title note="strides are in elements; click a row for its snippet, double-click for the source">
        Problems
      </Title>
      {site !== undefined && (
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
    </>
  );
  return (
    <Split direction="column" percent={36}>
      <Pane label="Sites" bar={siteBar}>
        <Grid
          name="Sites"
          heading="Site"
          sheet={sites}
          columns={columns}
          sortKey="time"
          leastLabelWidth={300}
          current={site}
          onSelect={(row) => select(sites.code(row)?.subject)}
        />
      </Pane>
      <Pane label="Problems" bar={problemBar}>
        <div class="problems">
          <table>
            <thead>
              <tr>
                {headings.map(([title, width, align], index) => (
                  <th key={title} class={align} style={{ width }} aria-label={title || "Severity"}>
                    {index === 0 && report.isComparison ? operation : title}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.slice(0, most).map((row) => (
                <Problem key={row} sheet={problems} row={row} />
              ))}
            </tbody>
          </table>
          {rows.length > most && (
            <button class="link more" onClick={() => setMost(most + 5 * pageRows)}>
              Show more of the {format(rows.length, "count")}
            </button>
          )}
        </div>
      </Pane>
    </Split>
  );
}
