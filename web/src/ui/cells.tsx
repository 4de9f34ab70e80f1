// Draws the cells of a grid, and decides how many columns and how much indentation fit.
import type { JSX } from "preact";

import type { ColumnSpec } from "../columns";
import type { Sheet } from "../data/sheet";
import { useApp } from "../state";
import { exactText, Value } from "./figures";
import type { Line } from "./outline";

const indentWidth = 12;
const cellPadding = 20;
const roomyLabelWidth = 580; // beyond which the figures get the room

export function FigureCell(props: {
  sheet: Sheet;
  spec: ColumnSpec;
  row: number;
  width: number;
}): JSX.Element {
  const { sheet, spec, row } = props;
  const { operation } = useApp();
  if (spec.draw)
    return (
      <div role="gridcell" class="drawn" data-key={spec.key}>
        {spec.draw(row, props.width - cellPadding)}
      </div>
    );
  if (!sheet.code(row) && sheet.cell("folded", row) && sheet.column(spec.key)?.extent !== "total") {
    return <div role="gridcell" />;
  }
  const share = (side: number): string =>
    String(
      Math.min(1, (sheet.number(spec.key, row, side) ?? 0) / (sheet.peak(spec.key) || Infinity)),
    );
  const figure = sheet.figure(spec.key, row, operation);
  const bars = sheet.sides.length === 1 ? ["fill"] : ["side-a", "side-b"];
  return (
    <div role="gridcell" data-key={spec.key} title={exactText(sheet, spec.key, row)}>
      {spec.hasBar &&
        figure.value !== "not comparable" &&
        bars.map((bar, side) => <i key={bar} class={bar} style={{ "--share": share(side) }} />)}
      <Value figure={figure} />
    </div>
  );
}

/** Drops the least important columns until the labels have `room`. */
function fitting(
  columns: ColumnSpec[],
  widthOf: (spec: ColumnSpec) => number,
  room: number,
): ColumnSpec[] {
  const kept = new Set(
    [...columns]
      .sort((x, y) => y.priority - x.priority || 0)
      .filter(
        (spec, rank) => (room -= widthOf(spec)) >= 0 || rank === 0 || spec.priority === Infinity,
      ),
  );
  return columns.filter((spec) => kept.has(spec));
}

export interface ColumnLayout {
  labelWidth: number;
  columns: [spec: ColumnSpec, width: number][];
}

/** Shares `width` between the labels and those of `all` that fit. */
export function layOut(
  all: ColumnSpec[],
  widthOf: (spec: ColumnSpec) => number,
  width: number,
  leastLabelWidth = Math.max(280, Math.min(0.4 * width, roomyLabelWidth)),
): ColumnLayout {
  const specs = fitting(all, widthOf, width - leastLabelWidth);
  const rest = specs.reduce((room, spec) => room - widthOf(spec), width);
  const growing = specs.filter((spec) => spec.grows).length;
  const extraOf = (spec: ColumnSpec): number => {
    if (growing === 0) return Math.min(56, (rest - roomyLabelWidth) / specs.length);
    return spec.grows ? (rest - leastLabelWidth) / (growing + 1) : 0;
  };
  const columns: ColumnLayout["columns"] = specs.map((spec) => [
    spec,
    widthOf(spec) + Math.max(0, Math.floor(extraOf(spec))),
  ]);
  const left = columns.reduce((room, [, own]) => room - own, width);
  return { labelWidth: Math.max(Math.min(220, leastLabelWidth), left), columns };
}

/** Where the lines in view are too deep for `room`, their indentation moves left and shrinks. */
export function indenter(lines: Line[], room: number): (depth: number) => number {
  const depths = lines.map((line) => line.depth);
  const deepest = Math.max(0, ...depths);
  // The indentation changes in coarse steps, so that it does not move with every scrolled line.
  const excess = 4 * Math.ceil((deepest - room / indentWidth) / 4);
  const shift = Math.max(0, Math.min(4 * Math.floor(Math.min(...depths) / 4), excess));
  const step = Math.min(indentWidth, room / Math.max(1, 4 * Math.ceil((deepest - shift) / 4)));
  return (depth) => Math.round((depth - shift) * step);
}
