// A roofline as SVG.
import { scaleLog } from "d3-scale";
import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, type ZoomTransform, zoomTransform } from "d3-zoom";
import type { JSX } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";

import type { Sheet } from "../data/sheet";
import { counted } from "../format";
import { useApp } from "../state";
import { useSize } from "../ui/size";
import { around, labelHeight, Room, textWidth } from "./layout";
import { captionOf, type Dot, levelColour, levelSpots, type Roof, type Spot } from "./model";
import { Axes, bandwidthOf, peakOf, type Plot, roofCaption, roofLabels, RoofLines } from "./Roofs";
import { Tooltip } from "./Tooltip";

const mostDots = 1500;
const mostLabels = 12;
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
  /** Makes the chart zoom and pan. A change of it resets the zoom. */
  zoomKey?: number;
  onSelect: (dot: Dot) => void;
}

function padded(values: number[], below: number, above: number): [number, number] {
  const finite = values.filter((value) => value > 0 && value < Infinity);
  if (finite.length === 0) return [0.01, 100];
  return [Math.min(...finite) / below, Math.max(...finite) * above];
}

function plotOf(props: ChartProps, width: number, height: number, view: ZoomTransform): Plot {
  const { sheet, roofs, hasLevels } = props;
  // Waiting in MPI takes time and does a few FLOPs, and would squeeze all else into a corner.
  const computes = ({ pair }: Dot): boolean =>
    sheet.weight("flop", pair) >= sheet.peak("flop") / 1000;
  const busy = props.dots.filter(computes).slice(0, mostDots);
  const notable = busy.filter((dot) => dot.share >= notableShare * (busy[0]?.share ?? 0));
  const spots = notable.flatMap((dot): Spot[] => (dot.before ? [dot, dot.before] : [dot]));
  const peak = peakOf(roofs);
  const ridges = roofs.map((roof) =>
    roof.precision ? roof.value / bandwidthOf(roofs) : peak / roof.value,
  );
  const intensities = [...spots, ...(hasLevels ? notable.slice(0, 3).flatMap(levelSpots) : [])].map(
    (spot) => Math.min(spot.intensity, 1000),
  );
  const margin = Math.max(
    0,
    ...roofs.filter((roof) => roof.precision).map((roof) => textWidth(roofCaption(roof))),
  );
  const box = {
    x: 58,
    y: 34,
    width: Math.max(50, width - 58 - margin - 26),
    height: Math.max(50, height - 34 - 48),
  };
  const xs = padded([...intensities, ...ridges], 3, 2.5);
  const slowest = Math.min(...roofs.map((roof) => roof.value * (roof.precision ? 1 : xs[0] * 2)));
  const ys = padded([...spots.map((spot) => spot.gflops), peak, slowest], 2, 1.5);
  return {
    ...box,
    toX: view.rescaleX(scaleLog(xs, [box.x, box.x + box.width])),
    toY: view.rescaleY(scaleLog(ys, [box.y + box.height, box.y])),
  };
}

export function Chart(props: ChartProps): JSX.Element {
  const { sheet, roofs, zoomKey } = props;
  const { state } = useApp();
  const clip = useId();
  const [frame, { width, height }] = useSize();
  const svg = useRef<SVGSVGElement>(null);
  const [view, setView] = useState(zoomIdentity);
  const [hovered, setHovered] = useState<Dot>();
  useEffect(() => {
    if (zoomKey === undefined || !svg.current) return;
    const behaviour = zoom<SVGSVGElement, unknown>()
      .scaleExtent([0.1, 40])
      .clickDistance(3)
      .on("zoom", (event: D3ZoomEvent<SVGSVGElement, unknown>) => setView(event.transform));
    const selection = select(svg.current).call(behaviour).on("dblclick.zoom", null);
    behaviour.transform(selection, zoomIdentity);
    const onKeyDown = ({ key }: KeyboardEvent): void => {
      const step = 40 / zoomTransform(selection.node() as Element).k;
      const [dx, dy] =
        { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[key] ?? [];
      if (dx !== undefined && dy !== undefined)
        behaviour.translateBy(selection, dx * step, dy * step);
      if (key === "+" || key === "-") behaviour.scaleBy(selection, key === "+" ? 1.3 : 1 / 1.3);
    };
    selection.on("keydown", onKeyDown);
  }, [zoomKey]);

  const plot = plotOf(props, width, height, view);
  const isSelected = (dot: Dot): boolean => dot.code.subject === state.selected;
  const dots = props.dots.filter((dot, rank) => rank < mostDots || isSelected(dot));
  // Code that touches no memory has no intensity, and lies on the right edge.
  const xOf = ({ intensity }: { intensity: number }): number =>
    intensity === Infinity ? plot.x + plot.width - 14 : plot.toX(intensity);
  const yOf = (spot: Spot): number => plot.toY(spot.gflops);
  const radiusOf = (spot: Spot): number =>
    Math.max(2.5, 11 * Math.sqrt(spot.time / sheet.peak("time")));
  const showsLevels = (dot: Dot): boolean =>
    !!props.hasLevels && (isSelected(dot) || dot === hovered || dot.share >= 0.1);

  const room = new Room(plot);
  for (const dot of dots.filter((each) => each.share >= labelledShare || isSelected(each))) {
    for (const spot of [dot, dot.before])
      if (spot) room.take(around(xOf(spot), yOf(spot), radiusOf(spot)));
    if (showsLevels(dot))
      room.take(...levelSpots(dot).map((spot) => around(xOf(spot), yOf(dot), radiusOf(dot) * 0.7)));
  }
  const labels = roofLabels(plot, roofs, room);
  const isInView = (dot: Dot): boolean =>
    Math.abs(xOf(dot) - plot.x - plot.width / 2) < plot.width / 2 &&
    Math.abs(yOf(dot) - plot.y - plot.height / 2) < plot.height / 2;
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

  const outside = dots.filter((dot) => !isInView(dot)).length;
  const pointed = dots.find((dot) => dot.pair === hovered?.pair);
  const measured = pointed ?? dots.find(isSelected);
  const ceiling = measured?.table.number("roof_gflops", measured.row);
  return (
    <div class="chart" ref={frame}>
      <svg
        ref={svg}
        width={width}
        height={height}
        role="img"
        aria-label="Roofline"
        tabindex={zoomKey === undefined ? undefined : 0}
      >
        <clipPath id={clip}>
          <rect x={plot.x} y={plot.y} width={plot.width} height={plot.height} />
        </clipPath>
        <text class="caption" x={plot.x} y={20}>
          {props.caption}
        </text>
        {outside > 0 && (
          <text
            class="aside"
            x={plot.x + plot.width - 6}
            y={plot.y + plot.height - 8}
            text-anchor="end"
          >
            {counted(outside, "more dot")} outside
          </text>
        )}
        <Axes plot={plot} />
        <g clip-path={`url(#${clip})`}>
          {roofs.length > 0 && <RoofLines plot={plot} roofs={roofs} />}
          {measured && ceiling && (
            <path
              class="distance"
              d={`M${xOf(measured)} ${yOf(measured)}V${plot.toY(ceiling)}m-4 0h8`}
            />
          )}
          {dots.map(drawDot)}
        </g>
        {labels}
      </svg>
      {pointed && (
        <Tooltip dot={pointed} x={xOf(pointed)} y={yOf(pointed)} width={width} height={height} />
      )}
    </div>
  );
}
