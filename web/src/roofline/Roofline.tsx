import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";

import { roofShareKey } from "../Bottlenecks";
import { columnsOf, wordsColumn } from "../columns";
import type { Sheet } from "../data/sheet";
import { range } from "../data/table";
import { counted } from "../format";
import { useChoice, useChosen, useKeptNumbers, useSwitch } from "../kept";
import { hasCounts, hasTimes, NotCollected } from "../reasons";
import { type App, useApp } from "../state";
import { Analytics, dotSheets } from "../survey/Analytics";
import { Buttons, Empty, Pane, Split, Title } from "../ui/controls";
import { Key } from "../ui/figures";
import { Grid } from "../ui/Grid";
import { SearchBox, useSearch } from "../ui/Search";
import { Chart, type ChartProps } from "./Chart";
import { exportChart } from "./export";
import {
  commonest,
  computes,
  type Dot,
  dotsOf,
  isMainRoof,
  levelColour,
  levels,
  levelSpots,
  roofsOf,
} from "./model";

interface Choice {
  precisions?: string[];
  threads?: string;
  hasAllRoofs?: boolean;
}

function useDots(sheet: Sheet): Dot[] {
  const { operation, side } = useApp();
  const onlySide = operation.length > 1 ? undefined : side;
  return useMemo(() => dotsOf(sheet, onlySide), [sheet, onlySide]);
}

/** An option that the user has not set is chosen to suit the dots. */
function roofsFor(
  { result }: App,
  dots: Dot[],
  choice: Choice,
): Required<Choice> & Pick<ChartProps, "roofs" | "caption"> {
  const all = roofsOf(result);
  const precisions = choice.precisions ?? [commonest(dots, "precision") ?? "DP"];
  const usual = all.find((roof) => String(roof.threads) === commonest(dots, "threads")) ?? all[0];
  const chosen = all.find((roof) => String(roof.threads) === choice.threads);
  const threads = String((chosen ?? usual)?.threads ?? 1);
  const roofs = all.filter(
    (roof) =>
      String(roof.threads) === threads && (!roof.precision || precisions.includes(roof.precision)),
  );
  const hasAllRoofs = choice.hasAllRoofs ?? false;
  const scaled = roofs.some((roof) => roof.isScaled) ? ", scaled from other thread counts" : "";
  const caption =
    all.length === 0
      ? "No roofs yet: measure them with “eaves roofs”, and make this page again"
      : `${result.summary.text("cpu")}, ${counted(Number(threads), "thread")}${scaled}`;
  const shown = roofs.filter((roof) => hasAllRoofs || isMainRoof(roof, roofs));
  return { precisions, threads, hasAllRoofs, roofs: shown, caption };
}

function NoDots({ sheet }: { sheet: Sheet }): JSX.Element {
  const { result } = useApp();
  if (!hasCounts(result)) return <NotCollected result={result} what="counts" />;
  if (result.summary.number("flop") === 0) return <Empty>No floating-point operations ran.</Empty>;
  if (!hasTimes(result)) return <NotCollected result={result} what="times" />;
  if (sheet.size === 0 && result.table("dots").size === 0)
    return <Empty>Only MPI or a waiting runtime did floating-point operations.</Empty>;
  return <Empty>The floating-point work was too short to be timed, so it has no rate.</Empty>;
}

function Legend({ dots, hasLevels }: { dots: Dot[]; hasLevels?: boolean }): JSX.Element {
  const isPaired = useApp().operation.length > 1;
  return (
    <div class="legend">
      {isPaired && (
        <span class="key">
          <i class="round old" />A
        </span>
      )}
      <span class="key">
        <i class="round" />
        {isPaired ? "B" : "Loop or function"}; its area is its time
      </span>
      {dots.some((dot) => dot.table.cell("uncertain", dot.row)) && (
        <span class="key">
          <i class="round rough" />
          Uncertain rate
        </span>
      )}
      {isPaired && <Key colour="var(--better)">Less time</Key>}
      {isPaired && <Key colour="var(--worse)">More time</Key>}
      {hasLevels &&
        levels
          .slice(1)
          .map((level) => (
            <Key key={level} colour={levelColour(level)}>{`${level}, modelled`}</Key>
          ))}
    </div>
  );
}

/** The chart of the summary, which leads to the tab. */
export function SmallRoofline(): JSX.Element {
  const app = useApp();
  const sheet = app.report.sheet("dots");
  const dots = useDots(sheet);
  if (dots.length === 0) return <NoDots sheet={sheet} />;
  return (
    <>
      <Chart
        sheet={sheet}
        dots={dots}
        {...roofsFor(app, dots, {})}
        onSelect={(dot) => app.goTo(dot.code.subject, { tab: "roofline" })}
      />
      <Legend dots={dots} />
    </>
  );
}

function DotList(props: { sheet: Sheet; extent: string; subject?: string }): JSX.Element {
  const { sheet, extent } = props;
  const app = useApp();
  const rows = {
    name: "Dots",
    sheet,
    sortKey: sheet.peak("time") > 0 ? "time" : "flop",
    current: sheet.rowsOf(props.subject)[0],
    onSelect: (row: number) => app.select(sheet.code(row)?.subject),
  };
  const search = useSearch(rows);
  const bound = { key: "bound_by", title: "Lowest roof", width: 104, grows: true, priority: 2.5 };
  const bar = (
    <>
      <Title note={`${extent} values, summed over all contexts`}>Dots</Title>
      <SearchBox label="Search the dots" search={search} />
    </>
  );
  return (
    <Pane label="Dots" bar={bar}>
      <Grid
        {...rows}
        heading="Function or loop"
        columns={[
          ...columnsOf(sheet, {
            time: 4,
            gflops: 3,
            [roofShareKey(sheet)]: 2,
            intensity: 1,
            flop: 0,
          }),
          ...(range(sheet.size).some((row) => sheet.text(bound.key, row))
            ? [wordsColumn(app, sheet, bound)]
            : []),
        ]}
        search={search}
        basis={extent}
        leastLabelWidth={230}
        whyEmpty="No row has both FLOPs and time."
        onActivate={(row) => app.goTo(sheet.code(row)?.subject, { tab: "survey" })}
      />
    </Pane>
  );
}

export function Roofline(): JSX.Element {
  const app = useApp();
  const { report, result, state, select } = app;
  const frame = useRef<HTMLDivElement>(null);
  const [extent, setExtent] = useChoice("values", ["self", "total"]);
  const [precisions, setPrecisions] = useChosen("precisions");
  const [threads, setThreads] = useChosen("threads");
  const [hasAllRoofs, setHasAllRoofs] = useSwitch("all-roofs", false);
  const [wantsLevels, setWantsLevels] = useSwitch("levels", !report.isComparison);
  const zoom = useKeptNumbers("zoom", 3);
  const sheet = report.sheet(dotSheets[extent]);
  const dots = useDots(sheet);
  if (report.sheet(dotSheets.self).size === 0 && sheet.size === 0) return <NoDots sheet={sheet} />;

  const first = dots.find((dot) => computes(sheet, dot)) ?? dots[0];
  const subject = state.selected ?? (first?.code ?? sheet.code(0))?.subject;
  const shown = roofsFor(app, dots, { precisions: precisions?.split("-"), threads, hasAllRoofs });
  const threadCounts = [...new Set(roofsOf(app.result).map((roof) => String(roof.threads)))];
  const offersLevels = dots.some((dot) => levelSpots(dot).length > 0);
  const hasLevels = offersLevels && wantsLevels;
  const togglePrecision = (precision: string): void => {
    const isOn = (each: string): boolean =>
      shown.precisions.includes(each) !== (each === precision);
    setPrecisions(["DP", "SP"].filter(isOn).join("-") || "none");
  };
  const save = (kind: "svg" | "png"): void => {
    const names = report.results.map((each) => each.name);
    const command = report.isComparison ? names.join(" → ") : result.data.text("command");
    const settings = [extent, ...shown.precisions, counted(Number(shown.threads), "thread")];
    if (!frame.current) return;
    void exportChart(frame.current, kind, {
      title: `Roofline of ${command}, ${extent} values`,
      nameParts: [...names.map((name) => name.replace(/\.eaves$/, "")), "roofline", ...settings],
    });
  };
  const bar = (
    <>
      <Buttons
        label="Values"
        choices={[
          ["self", "Self"],
          ["total", "Total"],
        ]}
        value={extent}
        onChange={setExtent}
      />
      <Buttons
        label="Precision"
        choices={[
          ["DP", "DP"],
          ["SP", "SP"],
        ]}
        isOn={(each) => shown.precisions.includes(each)}
        onChange={togglePrecision}
      />
      {threadCounts.length > 1 && (
        <select
          aria-label="Threads"
          value={shown.threads}
          onChange={(event) => setThreads(event.currentTarget.value)}
        >
          {threadCounts.map((count) => (
            <option key={count} value={count}>
              {counted(Number(count), "thread")}
            </option>
          ))}
        </select>
      )}
      <Buttons
        label="Details"
        choices={[["roofs", "All roofs"], ...(offersLevels ? [["levels", "Levels"] as const] : [])]}
        isOn={(each) => (each === "roofs" ? shown.hasAllRoofs : wantsLevels)}
        onChange={(each) =>
          each === "roofs" ? setHasAllRoofs(!hasAllRoofs) : setWantsLevels(!wantsLevels)
        }
      />
      <span class="grow" />
      <button class="button" title="Scroll to zoom, drag to pan" onClick={() => zoom[1](undefined)}>
        Reset zoom
      </button>
      <button class="button" title="Save the chart" onClick={() => save("svg")}>
        SVG
      </button>
      <button class="button" title="Save the chart" onClick={() => save("png")}>
        PNG
      </button>
    </>
  );
  return (
    <Split name="chart" direction="row" percent={60}>
      <Pane label="Chart" bar={bar}>
        {dots.length === 0 ? (
          <NoDots sheet={sheet} />
        ) : (
          <div class="fills" ref={frame}>
            <Chart
              sheet={sheet}
              dots={dots}
              {...shown}
              hasLevels={hasLevels}
              selected={subject}
              zoom={zoom}
              onSelect={(dot) => select(dot.code.subject)}
            />
            <Legend dots={dots} hasLevels={hasLevels} />
          </div>
        )}
      </Pane>
      <Split name="list" direction="column" percent={36}>
        <DotList sheet={sheet} extent={extent} subject={subject} />
        <Pane label="Code Analytics" bar={<Title>Code Analytics</Title>}>
          <Analytics subject={subject} dot={extent} />
        </Pane>
      </Split>
    </Split>
  );
}
