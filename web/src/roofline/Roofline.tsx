import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";

import { roofShareKey } from "../Bottlenecks";
import { columnsOf } from "../columns";
import type { Sheet } from "../data/sheet";
import { counted } from "../format";
import { type App, useApp } from "../state";
import { Analytics } from "../survey/Analytics";
import { Buttons, Empty, Pane, Split, Title } from "../ui/controls";
import { Key } from "../ui/figures";
import { Grid } from "../ui/Grid";
import { Chart, type ChartProps } from "./Chart";
import { exportChart } from "./export";
import {
  commonest,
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
  const threads = choice.threads ?? String(usual?.threads ?? 1);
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

function NoDots(): JSX.Element {
  const { summary, data } = useApp().result;
  const command = `eaves run -- ${data.text("command")}`;
  if (summary.number("flop") === null)
    return <Empty command={command}>This result has no counts. To collect them:</Empty>;
  if (summary.number("flop") === 0) return <Empty>No floating-point operations ran.</Empty>;
  if (summary.number("time") === null)
    return <Empty command={command}>This result has no times. To collect them:</Empty>;
  return <Empty>The floating-point work was too short to be timed.</Empty>;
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
  if (dots.length === 0) return <NoDots />;
  return (
    <>
      <Chart
        sheet={sheet}
        dots={dots}
        {...roofsFor(app, dots, {})}
        onSelect={(dot) => app.select(dot.code.subject, { tab: "roofline" })}
      />
      <Legend dots={dots} />
    </>
  );
}

export function Roofline(): JSX.Element {
  const app = useApp();
  const { report, state, select } = app;
  const frame = useRef<HTMLDivElement>(null);
  const [extent, setExtent] = useState<"dots" | "total_dots">("dots");
  const [choice, setChoice] = useState<Choice>({});
  const [wantsLevels, setWantsLevels] = useState(!report.isComparison);
  const [zoomKey, setZoomKey] = useState(0);
  const sheet = report.sheet(extent);
  const dots = useDots(sheet);
  if (dots.length === 0) return <NoDots />;

  const shown = roofsFor(app, dots, choice);
  const threadCounts = [...new Set(roofsOf(app.result).map((roof) => String(roof.threads)))];
  const offersLevels = dots.some((dot) => levelSpots(dot).length > 0);
  const hasLevels = offersLevels && wantsLevels;
  const togglePrecision = (precision: string): void => {
    const others = shown.precisions.filter((other) => other !== precision);
    const wasOn = others.length < shown.precisions.length;
    setChoice({ ...choice, precisions: wasOn ? others : [...others, precision] });
  };
  const save = (kind: "svg" | "png"): void => {
    const chart = frame.current?.querySelector<SVGSVGElement>(".chart > svg");
    if (chart) void exportChart(chart, kind);
  };
  const bar = (
    <>
      <Buttons
        label="Values"
        choices={[
          ["dots", "Self"],
          ["total_dots", "Total"],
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
          onChange={(event) => setChoice({ ...choice, threads: event.currentTarget.value })}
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
          each === "roofs"
            ? setChoice({ ...choice, hasAllRoofs: !shown.hasAllRoofs })
            : setWantsLevels(!wantsLevels)
        }
      />
      <span class="grow" />
      <button
        class="button"
        title="Scroll to zoom, drag to pan"
        onClick={() => setZoomKey(zoomKey + 1)}
      >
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
    <Split direction="row" percent={62}>
      <Pane label="Chart" bar={bar}>
        <div class="fills" ref={frame}>
          <Chart
            sheet={sheet}
            dots={dots}
            {...shown}
            hasLevels={hasLevels}
            zoomKey={zoomKey}
            onSelect={(dot) => select(dot.code.subject)}
          />
          <Legend dots={dots} hasLevels={hasLevels} />
        </div>
      </Pane>
      <Split direction="column" percent={36}>
        <Pane
          label="Dots"
          bar={
            <Title
              note={`${extent === "dots" ? "self" : "total"} values, summed over all contexts`}
            >
              Dots
            </Title>
          }
        >
          <Grid
            name="Dots"
            heading="Function or loop"
            sheet={sheet}
            columns={columnsOf(sheet, {
              time: 4,
              gflops: 3,
              [roofShareKey(sheet)]: 2,
              intensity: 1,
              flop: 0,
            })}
            sortKey="time"
            leastLabelWidth={220}
            current={sheet.rowsOf(state.selected)[0]}
            onSelect={(row) => select(sheet.code(row)?.subject)}
            onActivate={(row) => select(sheet.code(row)?.subject, { tab: "survey" })}
          />
        </Pane>
        <Pane label="Code Analytics" bar={<Title>Code Analytics</Title>}>
          <Analytics subject={state.selected ?? dots[0]?.code.subject} />
        </Pane>
      </Split>
    </Split>
  );
}
