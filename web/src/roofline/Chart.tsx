// A roofline as SVG.
import { scaleLog } from "d3-scale";
import type { ZoomTransform } from "d3-zoom";
import type { JSX } from "preact";
import { useId, useRef, useState } from "preact/hooks";

import type { Sheet } from "../data/sheet";
import { counted, format } from "../format";
import type { Kept } from "../kept";
import { useSize } from "../ui/size";
import { around, labelHeight, labelWidth, Room } from "./layout";
import {
  captionOf,
  ceilingOf,
  computes,
  type Dot,
  levelColour,
  levelSpots,
  type Roof,
  type Spot,
} from "./model";
import { Axes, bandwidthOf, peakOf, type Plot, roofCaption, roofLabels, RoofLines } from "./Roofs";
import { Tooltip } from "./Tooltip";
import { useZoom, type Zoom } from "./zoom";

const mostDots = 1500;
const mostLabels = 12;
const stripWidth = 52;
// A dot with a smaller share of the heaviest dot's time gets no label, and does not widen the
// chart.
const notableShare = 0.02;
const labelledShare = 0.005;

export interface ChartProps {
  sheet: Sheet;
  dots: Dot[];
  roofs: Roof[];
  caption: string;
  hasLevels?: boolean;
  selected?: string;
  /** With this, the chart zooms and pans. */
  zoom?: Kept<Zoom>;
  onSelect: (dot: Dot) => void;
}

/** The range of `values` with margins. It is widened where it would not hold `wanted`. */
function padded(values: number[], below: number, above: number, wanted = NaN): [number, number] {
  const finite = values.filter((value) => value > 0 && value < Infinity);
  if (finite.length === 0) return [0.01, 100];
  const [low, high] = [Math.min(...finite) / below, Math.max(...finite) * above];
  return [
    wanted < low ? wanted / below : low,
    wanted > high && wanted < Infinity ? wanted * above : high,
  ];
}

function plotOf(props: ChartProps, width: number, height: number, view: ZoomTransform): Plot {
  const { sheet, roofs, hasLevels } = props;
  const busy = props.dots.filter((dot) => computes(sheet, dot)).slice(0, mostDots);
  const notable = busy.filter((dot) => dot.share >= notableShare * (busy[0]?.share ?? 0));
  const spots = notable.flatMap((dot): Spot[] => (dot.before ? [dot, dot.before] : [dot]));
  const peak = peakOf(roofs);
  const ridges = roofs.map((roof) =>
    roof.precision ? roof.value / bandwidthOf(roofs) : peak / roof.value,
  );
  const intensities = [...spots, ...(hasLevels ? notable.slice(0, 3).flatMap(levelSpots) : [])].map(
    ({ intensity }) => (intensity === Infinity ? 0 : Math.min(intensity, 1000)),
  );
  const margin = Math.max(
    0,
    ...roofs.filter((roof) => roof.precision).map((roof) => labelWidth(roofCaption(roof))),
  );
  const box = {
    x: 58,
    y: 34,
    width: Math.max(50, width - 58 - margin - 26),
    height: Math.max(50, height - 34 - 48),
  };
  const strip = props.dots.some(
    (dot) => dot.intensity === Infinity || dot.before?.intensity === Infinity,
  )
    ? stripWidth
    : 0;
  const selected = props.dots.find((dot) => dot.code.subject === props.selected);
  const xs = padded([...intensities, ...ridges], 3, 2.5, selected?.intensity);
  const slowest = Math.min(...roofs.map((roof) => roof.value * (roof.precision ? 1 : xs[0] * 2)));
  const ys = padded([...spots.map((spot) => spot.gflops), peak, slowest], 2, 1.5, selected?.gflops);
  return {
    ...box,
    strip,
    toX: view.rescaleX(scaleLog(xs, [box.x, box.x + box.width - strip])),
    toY: view.rescaleY(scaleLog(ys, [box.y + box.height, box.y])),
  };
}

export function Chart(props: ChartProps): JSX.Element {
  const { sheet, roofs } = props;
  const clip = useId();
  const [frame, { width, height }] = useSize();
  const svg = useRef<SVGSVGElement>(null);
  const view = useZoom(svg, { width, height }, props.zoom);
  const [hovered, setHovered] = useState<Dot>();

  const plot = plotOf(props, width, height, view);
  const isSelected = (dot: Dot): boolean => dot.code.subject === props.selected;
  const dots = props.dots.filter((dot, rank) => rank < mostDots || isSelected(dot));
  // A dot beyond the end of the axis skips the strip, where it would seem to have no bytes.
  const xOf = ({ intensity }: { intensity: number }): number => {
    const end = plot.x + plot.width - plot.strip;
    if (intensity === Infinity) return end + plot.strip / 2 + 3;
    const x = plot.toX(intensity);
    return x > end && plot.strip > 0 ? x + plot.strip + 12 : x;
  };
  const yOf = (spot: Spot): number => plot.toY(spot.gflops);
  const radiusOf = (spot: Spot): number =>
    Math.max(2.5, 11 * Math.sqrt(spot.time / sheet.peak("time")));
  const showsLevels = (dot: Dot): boolean =>
    !!props.hasLevels && (isSelected(dot) || dot === hovered || dot.share >= 0.1);

  const isInView = (dot: Dot): boolean =>
    Math.abs(xOf(dot) - plot.x - plot.width / 2) < plot.width / 2 &&
    Math.abs(yOf(dot) - plot.y - plot.height / 2) < plot.height / 2;
  const outside = dots.filter((dot) => !isInView(dot)).length;
  const untimed = sheet.sides.length === 1 ? sheet.size - props.dots.length : 0;
  const aside = [
    outside > 0 && `${counted(outside, "more dot")} outside`,
    untimed > 0 && `${counted(untimed, "row")} too short to be timed`,
  ]
    .filter(Boolean)
    .join("; ");
  const asideBox = {
    x: plot.x + plot.width - plot.strip - 6 - labelWidth(aside),
    y: plot.y + plot.height - 18,
    width: labelWidth(aside),
    height: labelHeight,
  };

  const room = new Room(plot);
  room.take(asideBox);
  for (const dot of dots.filter((each) => each.share >= labelledShare || isSelected(each))) {
    for (const spot of [dot, dot.before])
      if (spot) room.take(around(xOf(spot), yOf(spot), radiusOf(spot)));
    if (showsLevels(dot))
      room.take(...levelSpots(dot).map((spot) => around(xOf(spot), yOf(dot), radiusOf(dot) * 0.7)));
  }
  const labels = roofLabels(plot, roofs, room);
  const pointed = dots.find((dot) => dot.pair === hovered?.pair);
  const measured = pointed ?? dots.find(isSelected);
  const ceiling = measured && ceilingOf(measured, roofs, !!props.hasLevels);
  const named = [
    ...dots.filter(isSelected),
    ...dots.filter((dot) => !isSelected(dot) && dot.share * view.k ** 2 >= labelledShare),
  ];
  for (const dot of named.filter(isInView).slice(0, mostLabels)) {
    const [x, y, text] = [xOf(dot), yOf(dot), captionOf(dot.code)];
    const box = room.placeBeside(x, y, radiusOf(dot), text);
    if (!box) continue;
    const [endX, endY] = [
      Math.max(box.x - 2, Math.min(x, box.x + box.width + 2)),
      Math.max(box.y, Math.min(y, box.y + labelHeight)),
    ];
    const isLeft = box.x + box.width < x; // in a wider font, it must grow away from the dot
    const skip = radiusOf(dot) / Math.hypot(endX - x, endY - y);
    labels.push(
      <g key={dot.pair} class={`dot-label ${isSelected(dot) ? "selected" : ""}`}>
        {box.isFar && (
          <path
            class="leader"
            d={`M${x + (endX - x) * skip} ${y + (endY - y) * skip}L${endX} ${endY}`}
          />
        )}
        <text
          class="halo"
          x={isLeft ? box.x + box.width : box.x}
          y={box.y + 10}
          text-anchor={isLeft ? "end" : "start"}
        >
          {text}
        </text>
      </g>,
    );
  }

  if (ceiling) {
    const text = `${format(ceiling.percent, "percent")} of ${ceiling.name}`;
    // The label must not lie along a flat roof.
    if (ceiling.isFlat) room.take({ ...plot, y: plot.toY(ceiling.gflops) - 1, height: 2 });
    const box = room.placeBeside(xOf(ceiling), plot.toY(ceiling.gflops), 4, text);
    labels.push(
      <text key="ceiling" class="halo ceiling" x={box?.x} y={(box?.y ?? 0) + 10}>
        {box && text}
      </text>,
    );
  }

  const arrow = (dot: Dot, from: Spot): JSX.Element => {
    const [dx, dy] = [xOf(dot) - xOf(from), yOf(dot) - yOf(from)];
    const [start, end] = [radiusOf(from), Math.hypot(dx, dy) - radiusOf(dot) - 1];
    return (
      <g
        class={`arrow ${sheet.change("time", dot.pair) ?? ""}`}
        transform={`translate(${xOf(from)} ${yOf(from)}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`}
      >
        <circle class="old" r={start} />
        {end > start + 4 && <path d={`M${start} 0H${end}m-6 -3.5 6 3.5 -6 3.5`} />}
      </g>
    );
  };
  const drawDot = (dot: Dot): JSX.Element => {
    const classes = [
      dot.isOld && "old",
      dot.table.cell("uncertain", dot.row) === true && "rough",
      isSelected(dot) && "selected",
    ];
    const further = showsLevels(dot) ? levelSpots(dot) : [];
    return (
      <g
        key={dot.pair}
        data-dot={dot.code.subject}
        onPointerEnter={() => setHovered(dot)}
        onPointerLeave={() => setHovered(undefined)}
        onClick={() => props.onSelect(dot)}
      >
        {dot.before && arrow(dot, dot.before)}
        {further.length > 0 && (
          <path
            class="leader"
            d={`M${xOf(dot)} ${yOf(dot)}${further.map((spot) => `H${xOf(spot)}`).join("")}`}
          />
        )}
        {further.map((spot) => (
          <circle
            key={spot.level}
            class="level"
            data-level={spot.level}
            cx={xOf(spot)}
            cy={yOf(dot)}
            r={Math.max(2.5, radiusOf(dot) * 0.7)}
            style={{ fill: levelColour(spot.level) }}
          />
        ))}
        <circle
          class={["dot", ...classes.filter(Boolean)].join(" ")}
          cx={xOf(dot)}
          cy={yOf(dot)}
          r={radiusOf(dot)}
        />
      </g>
    );
  };

  // The heaviest dots lie on top, and the selected one above those.
  const stacked = [...dots.filter(isSelected), ...dots.filter((dot) => !isSelected(dot))].reverse();
  return (
    <div class="chart" ref={frame}>
      <svg
        ref={svg}
        width={width}
        height={height}
        role="img"
        aria-label="Roofline"
        tabindex={props.zoom && 0}
      >
        <clipPath id={clip}>
          <rect x={plot.x} y={plot.y} width={plot.width} height={plot.height} />
        </clipPath>
        <text class="caption" x={plot.x} y={20}>
          {props.caption}
        </text>
        <text class="aside" x={asideBox.x + asideBox.width} y={asideBox.y + 10} text-anchor="end">
          {aside}
        </text>
        <Axes plot={plot} />
        <g clip-path={`url(#${clip})`}>
          {roofs.length > 0 && <RoofLines plot={plot} roofs={roofs} />}
          {measured && ceiling && (
            <path
              class="distance"
              d={`M${xOf(ceiling)} ${yOf(measured)}V${plot.toY(ceiling.gflops)}m-4 0h8`}
            />
          )}
          {stacked.map(drawDot)}
        </g>
        {labels}
      </svg>
      {pointed && (
        <Tooltip dot={pointed} x={xOf(pointed)} y={yOf(pointed)} width={width} height={height} />
      )}
    </div>
  );
}
