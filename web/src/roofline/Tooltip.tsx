import type { JSX } from "preact";

import type { Table } from "../data/table";
import { counted, fittedName, format } from "../format";
import { type Dot, levelSpots, type Spot } from "./model";

export type Fact = [label: string, text: string];

/** How far a row with the keys of the roofline view is from its roofs. */
export function rateFacts(table: Table, row: number): Fact[] {
  const number = (key: string): number => table.number(key, row) ?? 0;
  const figure = (key: string): string => format(number(key), "number");
  const rough = table.cell("uncertain", row) ? "~" : "";
  const facts: Fact[] = [];
  if (number("intensity")) facts.push(["Intensity", `${figure("intensity")} FLOP/byte`]);
  if (!number("gflops")) return facts;
  const threads = number("threads") > 1 ? ` on ${counted(number("threads"), "thread")}` : "";
  facts.push(["Rate", `${rough}${figure("gflops")} GFLOP/s${threads}`]);
  const roof = table.text("roof", row);
  const nearest = table.text("nearest_roof", row);
  const share = (key: string): string =>
    `${table.columns.get(key)?.uncertain?.(row) ? "~" : ""}${format(number(key), "percent")}`;
  if (number("attainable_gflops")) {
    facts.push(
      ["Limit", table.text("limit_text", row)],
      [
        "Attainable",
        `${figure("attainable_gflops")} GFLOP/s, set by ${table.text("attainable_roof", row)}`,
      ],
    );
  }
  if (roof) {
    const scaled = table.cell("roof_scaled", row) ? ", scaled" : "";
    facts.push([
      "Roof",
      `${share("percent_of_roof")} of ${roof}, ${figure("roof_gflops")} GFLOP/s${scaled}`,
    ]);
  }
  if (table.text("bound_by", row)) {
    facts.push([
      "Lowest roof",
      `${share("percent_of_bound")} of ${table.text("bound_by", row)}, modelled`,
    ]);
  } else if (nearest !== roof) {
    facts.push(["Next above", `${nearest}, ${figure("nearest_roof_gflops")} GFLOP/s`]);
  }
  if (table.cell("above_roof", row)) {
    facts.push(["Uncertain", "above its roof, so the time or the roof is too low"]);
  } else if (rough) {
    facts.push(["Uncertain", `from only ${counted(number("samples"), "time sample")}`]);
  } else if (table.cell("roof_provisional", row)) {
    facts.push(["Uncertain", "the roof was measured on a busy machine"]);
  }
  return facts;
}

export function Facts({ facts }: { facts: Fact[] }): JSX.Element {
  return (
    <dl class="facts">
      {facts.map(([label, text]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{text}</dd>
        </div>
      ))}
    </dl>
  );
}

const briefly = (spot: Spot): string =>
  `${format(spot.time, "seconds")}, ${format(spot.gflops, "number")} GFLOP/s`;

export function Tooltip(props: {
  dot: Dot;
  x: number;
  y: number;
  width: number;
  height: number;
}): JSX.Element {
  const { dot, x, y, width, height } = props;
  const facts: Fact[] = [
    ["Time", format(dot.time, "seconds")],
    ["FLOP", format(dot.table.number("flop", dot.row) ?? 0, "count")],
    ...rateFacts(dot.table, dot.row),
    ...levelSpots(dot).map(({ level, intensity }): Fact => [
      level,
      `${format(intensity, "number")} FLOP/byte, modelled`,
    ]),
  ];
  if (dot.before) facts.push(["In A", briefly(dot.before)]);
  const style = {
    ...(x < width / 2 ? { left: x + 18 } : { right: width - x + 18 }),
    ...(y < height / 2 ? { top: y + 12 } : { bottom: height - y + 12 }),
  };
  return (
    <div class="tooltip" role="tooltip" style={style}>
      <b>{fittedName(dot.code.function, 60)}</b>
      {dot.code.kind === "loop" && <p>{dot.code.name}</p>}
      <Facts facts={facts} />
    </div>
  );
}
