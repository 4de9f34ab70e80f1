// What is said of a dot, alike in its tooltip and in Code Analytics.
import type { JSX } from "preact";

import type { Table } from "../data/table";
import { counted, format } from "../format";
import { levelSpots } from "./model";

export type Fact = [label: string, text: string];

/** How far a row with the keys of the roofline view is from its roofs. */
export function rateFacts(table: Table, row: number): Fact[] {
  const number = (key: string): number => table.number(key, row) ?? 0;
  const text = (key: string): string => table.text(key, row);
  const figure = (key: string): string => format(number(key), "number");
  const share = (key: string): string =>
    `${table.columns.get(key)?.uncertain?.(row) ? "~" : ""}${format(number(key), "percent")}`;
  const rough = table.cell("uncertain", row) ? "~" : "";
  const intensity = number("intensity")
    ? `${figure("intensity")} FLOP/byte`
    : "infinite, as it touches no memory";
  const facts: Fact[] = [["Intensity", intensity]];
  if (!number("gflops")) return facts;
  const threads = number("threads") > 1 ? ` on ${counted(number("threads"), "thread")}` : "";
  facts.push(["Rate", `${rough}${figure("gflops")} GFLOP/s${threads}`]);
  if (number("attainable_gflops")) {
    facts.push(
      ["Limit", text("limit_text")],
      ["Attainable", `${figure("attainable_gflops")} GFLOP/s, set by ${text("attainable_roof")}`],
    );
  }
  const scaled = table.cell("roof_scaled", row) ? ", scaled" : "";
  if (text("bound_by") && text("bound_by") !== text("roof")) {
    const bound = `${text("bound_by")}, ${figure("bound_gflops")} GFLOP/s, modelled`;
    facts.push(["Lowest roof", `${share("percent_of_bound")} of ${bound}`]);
  }
  if (text("roof")) {
    facts.push([
      text("bound_by") === text("roof") ? "Lowest roof" : "Top roof",
      `${share("percent_of_roof")} of ${text("roof")}, ${figure("roof_gflops")} GFLOP/s${scaled}`,
    ]);
  }
  const levels = levelSpots({ table, row }).map(
    (spot) => `${spot.level} ${format(spot.intensity, "number")}`,
  );
  if (levels.length > 0) facts.push(["By level", `${levels.join(", ")} FLOP/byte, modelled`]);
  if (table.cell("above_roof", row)) {
    facts.push(["Uncertain", "above its roof, so the time or the roof is too low"]);
  } else if (rough) {
    facts.push(["Uncertain", `from only ${counted(number("samples"), "time sample")}`]);
  } else if (table.cell("roof_provisional", row)) {
    facts.push(["Uncertain", "the roof was measured on a busy machine"]);
  }
  return facts;
}

export const dotFacts = (table: Table, row: number): Fact[] => [
  ["Time", format(table.number("time", row) ?? 0, "seconds")],
  ["FLOP", format(table.number("flop", row) ?? 0, "count")],
  ...rateFacts(table, row),
];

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
