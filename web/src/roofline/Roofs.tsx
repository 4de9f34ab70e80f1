// The axes and the roofs of a chart.
import type { ScaleLogarithmic } from "d3-scale";
import type { JSX } from "preact";

import { format } from "../format";
import { around, type Box, type Room, labelWidth, spread } from "./layout";
import { levelColour, type Roof } from "./model";

type Scale = ScaleLogarithmic<number, number>;

export interface Plot extends Box {
  toX: Scale;
  toY: Scale;
  /** The width of a strip at its right, beyond the axis, for code that touches no memory. */
  strip: number;
}

export const roofCaption = (roof: Roof): string =>
  `${roof.name}  ${format(roof.value, "number")}${roof.precision ? "" : " GB/s"}`;

const highest = (roofs: Roof[]): number => Math.max(0, ...roofs.map((roof) => roof.value));
export const peakOf = (roofs: Roof[]): number => highest(roofs.filter((roof) => roof.precision));
export const bandwidthOf = (roofs: Roof[]): number =>
  highest(roofs.filter((roof) => !roof.precision));

function ticksOf(scale: Scale): { value: number; isDecade: boolean; text?: string }[] {
  const [low = 1, high = 10] = scale.domain();
  const perDecade = Math.abs(scale(10) - scale(1));
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); ++power) {
    for (let digit = 1; digit <= (perDecade > 60 ? 9 : 1); ++digit) {
      const value = Number(`${digit}e${power}`);
      const hasText =
        digit === 1 || (perDecade > 170 && (digit === 2 || digit === 5)) || perDecade > 900;
      const text = Math.abs(power) > 4 ? value.toExponential(0) : String(value);
      if (value >= low && value <= high)
        ticks.push({ value, isDecade: digit === 1, text: hasText ? text : undefined });
    }
  }
  return ticks;
}

export function Axes({ plot }: { plot: Plot }): JSX.Element {
  const { x, y, width, height, toX, toY, strip } = plot;
  const bottom = y + height;
  return (
    <g class="axes">
      {ticksOf(toX).map(({ value, isDecade, text }) => (
        <g key={`x${value}`} transform={`translate(${toX(value)} ${bottom})`}>
          {isDecade && <line class="gridline" y2={-height} />}
          <line y2={isDecade ? 5 : 3} />
          {text && (strip === 0 || toX(value) < x + width - strip - 12) && (
            <text y={18} text-anchor="middle">
              {text}
            </text>
          )}
        </g>
      ))}
      {ticksOf(toY).map(({ value, isDecade, text }) => (
        <g key={`y${value}`} transform={`translate(${x} ${toY(value)})`}>
          {isDecade && <line class="gridline" x2={width} />}
          <line x2={isDecade ? -5 : -3} />
          {text && (
            <text x={-8} y={4} text-anchor="end">
              {text}
            </text>
          )}
        </g>
      ))}
      <path d={`M${x} ${y}V${bottom}h${width - strip}`} />
      {strip > 0 && (
        <g class="strip" transform={`translate(${x + width - strip} ${bottom})`}>
          <path d={`M6 0V${-height}`} stroke-dasharray="2 3" />
          <path d={`M6 0H${strip}`} />
          <text x={strip / 2 + 3} y={18} text-anchor="middle">
            no bytes
          </text>
        </g>
      )}
      <text class="axis-title" x={x + width / 2} y={bottom + 37} text-anchor="middle">
        Arithmetic intensity (FLOP/byte)
      </text>
      <text
        class="axis-title"
        transform={`translate(15 ${y + height / 2}) rotate(-90)`}
        text-anchor="middle"
      >
        Performance (GFLOP/s)
      </text>
    </g>
  );
}

/** Memory roofs end at the highest compute roof, and compute roofs start at the fastest memory. */
export function RoofLines({ plot, roofs }: { plot: Plot; roofs: Roof[] }): JSX.Element {
  const { toX, toY } = plot;
  const [left = 1, right = 1] = toX.domain();
  const peak = peakOf(roofs) || right * bandwidthOf(roofs);
  const bandwidth = bandwidthOf(roofs) || peak / left;
  const at = (intensity: number, gflops: number): string => `${toX(intensity)} ${toY(gflops)}`;
  const slope = (value: number): string =>
    `M${at(Math.min(left, peak / value), Math.min(left * value, peak))}L${at(peak / value, peak)}`;
  const end = Math.max(plot.x + plot.width, toX(peak / bandwidth));
  return (
    <g>
      <path
        class="attainable"
        d={`${slope(bandwidth)}H${end}V${plot.y + plot.height}H${plot.x}Z`}
      />
      {roofs.map((roof) =>
        roof.precision ? (
          <path
            key={roof.name}
            class={`roof compute ${roof.precision} ${roof.value === peak ? "peak" : ""}`}
            d={`M${at(roof.value / bandwidth, roof.value)}H${Math.max(end, toX(roof.value / bandwidth))}`}
          />
        ) : (
          <path
            key={roof.name}
            class="roof"
            style={{ stroke: levelColour(roof.resource) }}
            d={slope(roof.value)}
          />
        ),
      )}
    </g>
  );
}

/** Compute roofs are named in the margin, and memory roofs along their slopes where there is room. */
export function roofLabels(plot: Plot, roofs: Roof[], room: Room): JSX.Element[] {
  const { toX, toY } = plot;
  const right = plot.x + plot.width;
  const flat = roofs
    .filter(
      (roof) =>
        roof.precision && toY(roof.value) >= plot.y && toY(roof.value) <= plot.y + plot.height,
    )
    .sort((x, y) => y.value - x.value);
  const heights = spread(
    flat.map((roof) => toY(roof.value)),
    plot.y + plot.height,
  );
  const labels = flat.map((roof, index) => (
    <g key={roof.name} class={`roof-label ${roof.value === peakOf(roofs) ? "peak" : ""}`}>
      <path class="leader" d={`M${right} ${toY(roof.value)}L${right + 7} ${heights[index] ?? 0}`} />
      <text x={right + 10} y={(heights[index] ?? 0) + 4}>
        {roofCaption(roof)}
      </text>
    </g>
  ));

  const angle = Math.atan2(toY(10) - toY(1), toX(10) - toX(1));
  const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
  for (const roof of roofs.filter((each) => !each.precision)) {
    const length = labelWidth(roofCaption(roof));
    const end =
      Math.min(right - plot.strip, toX((peakOf(roofs) || Infinity) / roof.value)) - length * dx;
    // Where another slope runs just above, the label goes below.
    const isCrowded = roofs.some(
      (other) =>
        !other.precision &&
        other.value > roof.value &&
        (toY(roof.value) - toY(other.value)) * dx < 19,
    );
    const lift = isCrowded ? -8 : 8;
    const heightAt = (x: number): number => toY(toX.invert(x) * roof.value);
    for (let x = plot.x + 14; x < end; x += 10) {
      const boxes: Box[] = [];
      for (let along = 3; along < length; along += 6) {
        boxes.push(around(x + along * dx + lift * dy, heightAt(x) + along * dy - lift * dx, 5));
      }
      if (!room.isFree(boxes)) continue;
      room.take(...boxes);
      labels.push(
        <text
          key={roof.name}
          class="roof-label halo"
          style={{ fill: `color-mix(in srgb, ${levelColour(roof.resource)} 55%, var(--ink))` }}
          transform={`translate(${x} ${heightAt(x)}) rotate(${(angle * 180) / Math.PI})`}
          y={3.5 - lift}
        >
          {roofCaption(roof)}
        </text>,
      );
      break;
    }
  }
  return labels;
}
