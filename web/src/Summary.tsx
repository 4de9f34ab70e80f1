// What ran, the totals, the roofline, and what deserves attention.
import type { JSX } from "preact";
import { useCallback } from "preact/hooks";

import { Findings } from "./Advice";
import { accountColumns, AccountKeys, roofShareKey } from "./Bottlenecks";
import { columnsOf } from "./columns";
import type { Result } from "./data/report";
import { letterOf } from "./data/sheet";
import { range, type Unit } from "./data/table";
import { counted, format } from "./format";
import { useKeptRow } from "./kept";
import { place } from "./names";
import { SmallRoofline } from "./roofline/Roofline";
import { useApp } from "./state";
import { figuresOf } from "./timeline/figures";
import { Icon } from "./ui/controls";
import { exactText, Splits, Value } from "./ui/figures";
import { Grid } from "./ui/Grid";
import { Scroller } from "./ui/Scroller";

const mostHot = 8;
const mostCauses = 3;

function circumstances({ summary }: Result): string[] {
  const count = (key: string): number => summary.number(key) ?? 0;
  const started = new Date(1000 * count("started"));
  const status = summary.number("exit_code");
  return [
    summary.text("host"),
    summary.text("cpu"),
    count("world_size") > 1 ? counted(count("ranks"), "rank") : "",
    count("processes") > count("ranks") ? counted(count("processes"), "process", "processes") : "",
    counted(count("threads"), "thread"),
    started.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" }),
    status === null ? "nobody saw it end" : `exit status ${status}`,
    summary.text("flop_rule") === "advisor" ? "FLOPs by Advisor’s rule" : "",
  ].filter(Boolean);
}

function caveats(result: Result): string[] {
  const { summary } = result;
  const hottest = result.table("hottest");
  const isRough = (row: number): boolean =>
    !!hottest.number("gflops", row) && hottest.cell("uncertain", row) === true;
  const has = (key: string): boolean => hottest.rows().some((row) => hottest.cell(key, row));
  return [
    ...(summary.cell("complete") ? [] : ["This result is incomplete."]),
    ...summary.list("notes"),
    ...(hottest.rows().slice(0, 3).some(isRough)
      ? ["Rates marked ~ rest on few time samples, or lie above their roof."]
      : []),
    ...(has("roof_provisional")
      ? ["The roofs are provisional, because the machine was busy when they were measured."]
      : []),
  ];
}

function Totals(): JSX.Element {
  const { report, result, operation } = useApp();
  const sheet = report.sheet("summary", (each) => each.summary);
  const { summary } = result;
  const text = (key: string): string =>
    format(summary.number(key) ?? 0, summary.columns.get(key)?.unit ?? "none");
  const some = (key: string, words: string): string =>
    summary.number(key) ? `${text(key)} ${words}` : "";
  const totals: [key: string, ...details: string[]][] = [
    ["elapsed", some("overhead_time", "in Eaves")],
    ["time", some("mpi_time", "in MPI") || some("wait_time", "waiting")],
    ["flop", result.data.text("exact_flop"), some("quad_operations", "quad operations besides")],
    ["bytes", some("bytes_read", "read"), some("bytes_written", "written")],
    ["instructions", some("integer_operations", "integer operations")],
  ];
  return (
    <dl class="totals">
      {totals
        .filter(([key]) => sheet.cell(key, 0) !== null)
        .map(([key, ...details]) => (
          <div key={key} data-key={key} title={exactText(sheet, key, 0)}>
            <dt>
              {sheet.column(key)?.title}
              {report.isComparison && <span class="faint">, {operation}</span>}
            </dt>
            <dd>
              <Value figure={sheet.figure(key, 0, operation)} />
            </dd>
            <dd class="note">
              {report.isComparison ? (
                <>
                  <Value figure={sheet.figure(key, 0, "A")} /> →{" "}
                  <Value figure={sheet.figure(key, 0, "B")} />
                </>
              ) : (
                details.filter(Boolean).join(", ")
              )}
            </dd>
          </div>
        ))}
    </dl>
  );
}

/** What a parallel run loses, and to what. A comparison has A's figures, and then B's. */
function Efficiency(): JSX.Element | null {
  const { report, result, set } = useApp();
  const sides = report.results.map((each) => figuresOf(each.data.table("timeline"), false));
  const names = [...new Set(sides.flatMap((side) => [...side.keys()]))];
  if (names.length === 0) return null;
  const waits = [...figuresOf(result.data.table("timeline"), true)].slice(0, mostCauses);
  return (
    <section class="efficiency">
      <h2>
        Efficiency{" "}
        <button class="link" onClick={() => set({ tab: "timeline" })}>
          Show the timeline
        </button>
      </h2>
      <div class="halves">
        <dl>
          {names.map((name) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{sides.map((side) => side.get(name) ?? "–").join(" → ")}</dd>
            </div>
          ))}
        </dl>
        {!report.isComparison && (
          <ol class="findings" aria-label="Causes of waiting">
            {waits.map(([cause, time]) => (
              <li key={cause}>
                <div>{cause}</div>
                <span class="gain">
                  <small>waited</small> {time}
                </span>
              </li>
            ))}
          </ol>
        )}
      </div>
    </section>
  );
}

function PythonLines(): JSX.Element | null {
  const { report, result, goTo } = useApp();
  const table = result.data.table("python_lines");
  if (report.isComparison || table.size === 0) return null;
  return (
    <section>
      <h2>
        Hottest Python lines <small>with all that they call</small>
      </h2>
      <ol class="findings lines">
        {table.rows().map((row) => {
          const [file, line] = [table.text("file", row), table.text("line", row)];
          const figure = (key: string, unit: Unit): string =>
            format(table.number(key, row) ?? 0, unit);
          const open = (): void =>
            goTo(table.code(row)?.subject, {
              tab: "survey",
              pane: "source",
              line: `${file}:${line}`,
            });
          return (
            <li key={row}>
              <button class="link" title={file} onClick={open}>
                {place(file, line)}
              </button>
              <code title={table.text("source", row)}>{table.text("source", row)}</code>
              <span class="gain">{figure("time", "seconds")}</span>
              <span class="gain">
                {figure("flop", "count")} <small>FLOP</small>
              </span>
            </li>
          );
        })}
      </ol>
    </section>
  );
}

function Hottest(): JSX.Element {
  const app = useApp();
  const sheet = app.report.sheet("hottest");
  const [current, setCurrent] = useKeptRow("row", sheet.size);
  const rows = range(sheet.size)
    .sort((x, y) => sheet.weight("weight", y) - sheet.weight("weight", x))
    .slice(0, mostHot);
  const keep = useCallback((row: number) => rows.includes(row), [sheet]);
  const hasAccounts = sheet.peak("percent_of_attainable") > 0;
  const open = (row: number): void => {
    setCurrent(row);
    app.goTo(sheet.code(row)?.subject, { tab: "survey" });
  };
  return (
    <section>
      <h2>
        Hottest loops <small>self values, summed over all contexts</small>
      </h2>
      <div class="fills" style={{ height: 29 + 24 * Math.max(rows.length, 2) }}>
        <Grid
          name="Hottest loops"
          heading="Function or loop"
          sheet={sheet}
          columns={[
            ...columnsOf(sheet, sheet.peak("time") > 0 ? { time: 5 } : {}),
            ...(hasAccounts ? accountColumns(app, sheet, 4) : []),
            ...columnsOf(sheet, {
              flop: rows.some((row) => sheet.weight("time", row) === 0) ? 3.5 : 1,
              intensity: 0,
              gflops: 3,
              [roofShareKey(sheet)]: 2,
            }),
          ]}
          sortKey="time"
          leastLabelWidth={200}
          keep={keep}
          whyEmpty="No loop or function got a time sample, or did a FLOP."
          current={current}
          onSelect={setCurrent}
          onClick={open}
          onActivate={open}
        />
      </div>
      {hasAccounts && !app.report.isComparison && <AccountKeys sheet={sheet} />}
    </section>
  );
}

export function Summary(): JSX.Element {
  const { report, result, set } = useApp();
  const sideName = (side: number): string => (report.isComparison ? letterOf(side) : "");
  const notes = [
    ...report.data.list("differences"),
    ...report.results.flatMap((each, side) =>
      caveats(each).map((note) => [sideName(side), note].filter(Boolean).join(": ")),
    ),
  ];
  return (
    <Scroller class="summary" name="page">
      {report.results.map((each, side) => (
        <div class="run" key={side}>
          {report.isComparison && <span class={`badge side-${side}`}>{sideName(side)}</span>}
          <div>
            <h1 title={each.data.text("command")}>{each.data.text("command")}</h1>
            <p class="note">{circumstances(each).join("  ·  ")}</p>
          </div>
        </div>
      ))}
      {notes.length > 0 && (
        <div class="notice" role="note">
          <Icon name="warning" />
          <div>
            {notes.map((note) => (
              <p key={note}>{note}</p>
            ))}
          </div>
        </div>
      )}
      <Totals />
      <Efficiency />
      <div class="halves">
        <section class="roofline">
          <h2>
            Roofline <small>self values</small>
          </h2>
          <SmallRoofline />
        </section>
        <div>
          <PythonLines />
          <Hottest />
          {report.results.map(
            (each, side) =>
              each.data.table("splits").size > 0 && (
                <section key={side}>
                  <h2>Floating-point operations{report.isComparison && ` of ${sideName(side)}`}</h2>
                  <Splits table={each.data.table("splits")} />
                </section>
              ),
          )}
          {!report.isComparison && result.view("advice").size > 0 && (
            <section>
              <h2>
                Advice{" "}
                <button class="link" onClick={() => set({ tab: "advice" })}>
                  Show all
                </button>
              </h2>
              <Findings most={3} />
            </section>
          )}
        </div>
      </div>
    </Scroller>
  );
}
