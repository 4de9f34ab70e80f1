// Paints lanes and the chart above them. A pixel has the colour of the interval at its middle, so
// the work grows with the intervals in view and not with their overlaps.
import { groupBy, total } from "../data/table";
import type { Label, Lane, Span, Timeline } from "./model";

export type Colouring = "group" | "function";

/** The name and the CSS variable of each colour, and the index of the one for a label. */
export interface Palette {
  entries: (readonly [name: string, variable: string])[];
  indexOf: (label: Label) => number;
}

const categories = [
  ["Application", "--series-0"],
  ["System", "--series-4"],
  ["OpenMP", "--series-2"],
  ["MPI", "--series-1"],
  ["Waiting", "--series-6"],
  ["Blocked", "--series-7"],
] as const;

export const groupPalette: Palette = {
  entries: [...categories],
  indexOf: (label) => categories.findIndex(([name]) => name === label.category),
};

/** The functions with the most time get colours, which both sides of a comparison share. */
export function functionPalette(timelines: Timeline[]): Palette {
  const working = timelines
    .flatMap((each) => each.labels)
    .filter((label) => label.category !== "Waiting");
  const names = [...groupBy(working, (label) => label.name)]
    .map(([name, labels]) => ({ name, time: total(labels, (label) => label.time) }))
    .sort((a, b) => b.time - a.time)
    .slice(0, 6)
    .map(({ name }) => name);
  return {
    entries: [
      ...names.map((name, index) => [name, `--series-${index}`] as const),
      ["Waiting", "--series-6"],
      ["Others", "--series-7"],
    ],
    indexOf: (label) => {
      if (label.category === "Waiting") return names.length;
      return names.includes(label.name) ? names.indexOf(label.name) : names.length + 1;
    },
  };
}

export interface Scene {
  timeline: Timeline;
  view: Span;
  palette: Palette;
  /** In CSS pixels. A lane may be less than a pixel high. */
  laneHeight: number;
  scroll: number;
  hasMessages: boolean;
}

const cssColour = (canvas: HTMLCanvasElement, variable: string): string =>
  getComputedStyle(canvas).getPropertyValue(variable);

const swatch = new OffscreenCanvas(16, 1).getContext("2d", { willReadFrequently: true });

/** The palette's colours as the words of an ImageData. */
function pixelsOf(canvas: HTMLCanvasElement, palette: Palette): Uint32Array {
  if (!swatch) return new Uint32Array();
  palette.entries.forEach(([, variable], index) => {
    swatch.fillStyle = cssColour(canvas, variable);
    swatch.fillRect(index, 0, 1, 1);
  });
  return new Uint32Array(swatch.getImageData(0, 0, palette.entries.length, 1).data.buffer);
}

/** Each canvas keeps its image, since a new one for each frame would be megabytes of garbage. */
const images = new WeakMap<HTMLCanvasElement, ImageData>();

function paintPixels(canvas: HTMLCanvasElement, paint: (pixels: Uint32Array) => void): void {
  let image = images.get(canvas);
  if (image?.width !== canvas.width || image.height !== canvas.height)
    images.set(canvas, (image = new ImageData(canvas.width, canvas.height)));
  paint(new Uint32Array(image.data.buffer).fill(0));
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

// The next three run for each interval in each frame. They are plain functions over typed arrays,
// which is much faster than closures.

/** The nearest edge between columns. */
const edgeAt = (x: number, width: number): number =>
  x <= 0 ? 0 : x >= width ? width : (x + 0.5) | 0;

function paintRow(
  row: Uint32Array,
  timeline: Timeline,
  lane: Lane,
  view: Span,
  colours: Uint32Array,
): void {
  const { begins, ends, labelIds } = timeline;
  const [from, width, scale] = [view[0], row.length, row.length / (view[1] - view[0])];
  const [first, last] = timeline.within(lane, view);
  for (let index = first; index < last; ++index) {
    const colour = colours[labelIds[index] as number] as number;
    const end = edgeAt(((ends[index] as number) - from) * scale, width);
    for (let x = edgeAt(((begins[index] as number) - from) * scale, width); x < end; ++x)
      row[x] = colour;
  }
}

/** Adds 1 to `steps` at the column where each interval begins, and -1 where it ends. `rows` says where a label's columns are. */
function addSteps(
  steps: Int32Array,
  rows: Int32Array,
  timeline: Timeline,
  lane: Lane,
  view: Span,
  width: number,
): void {
  const { begins, ends, labelIds } = timeline;
  const [from, scale] = [view[0], width / (view[1] - view[0])];
  const [first, last] = timeline.within(lane, view);
  for (let index = first; index < last; ++index) {
    const row = rows[labelIds[index] as number] as number;
    ++(steps[row + edgeAt(((begins[index] as number) - from) * scale, width)] as number);
    --(steps[row + edgeAt(((ends[index] as number) - from) * scale, width)] as number);
  }
}

export function paintLanes(canvas: HTMLCanvasElement, scene: Scene): void {
  const { timeline, view, palette, laneHeight, scroll } = scene;
  const { width, height } = canvas;
  if (width === 0 || height === 0) return;
  const colours = pixelsOf(canvas, palette);
  const byLabel = Uint32Array.from(
    timeline.labels,
    (label) => colours[palette.indexOf(label)] ?? 0,
  );
  paintPixels(canvas, (pixels) => {
    for (let y = 0, painted = -1; y < height; ++y) {
      const position = (y + scroll + 0.5) / laneHeight;
      const id = Math.floor(position);
      const lane = timeline.lanes[id];
      if (!lane) break;
      const row = y * width;
      if (laneHeight >= 5 && (position - id) * laneHeight > laneHeight - 1) continue;
      if (id === painted) pixels.copyWithin(row, row - width, row);
      else paintRow(pixels.subarray(row, row + width), timeline, lane, view, byLabel);
      painted = id;
    }
  });
  if (scene.hasMessages) paintMessages(canvas, scene);
}

/** More lines than this would hide the lanes, so then an even choice of them is drawn. */
const mostLines = 400;

function paintMessages(canvas: HTMLCanvasElement, scene: Scene): void {
  const { timeline, view, laneHeight, scroll } = scene;
  const { sender, receiver, sent, length } = timeline.messages;
  const context = canvas.getContext("2d");
  if (!context) return;
  const y = (lane = 0): number => (lane + 0.5) * laneHeight - scroll;
  const { width, height } = canvas;
  const shown: number[] = [];
  for (let index = 0; index < sent.length; ++index) {
    const begin = sent[index] ?? 0;
    if (begin > view[1] || begin + (length[index] ?? 0) < view[0]) continue;
    const from = y(sender[index]);
    const to = y(receiver[index]);
    if (Math.max(from, to) >= 0 && Math.min(from, to) <= height) shown.push(index);
  }
  // A power of two, and a choice by index, keep the same lines in view while it moves.
  const stride = 2 ** Math.max(0, Math.ceil(Math.log2(shown.length / mostLines)));
  const x = (time: number): number => ((time - view[0]) * width) / (view[1] - view[0]);
  context.strokeStyle = cssColour(canvas, "--ink");
  context.globalAlpha = stride > 1 ? 0.3 : 0.7;
  for (const index of shown) {
    if ((Math.imul(index, 0x9e3779b1) >>> 12) % stride !== 0) continue;
    const begin = sent[index] ?? 0;
    context.beginPath();
    context.moveTo(x(begin), y(sender[index]));
    context.lineTo(x(begin + (length[index] ?? 0)), y(receiver[index]));
    context.stroke();
  }
  context.globalAlpha = 1;
}

/** Stacks how many of the counted lanes are in each group. */
export function paintCounts(canvas: HTMLCanvasElement, timeline: Timeline, view: Span): void {
  const { width, height } = canvas;
  if (width === 0 || height === 0) return;
  const colours = pixelsOf(canvas, groupPalette);
  const rows = Int32Array.from(
    timeline.labels,
    (label) => groupPalette.indexOf(label) * (width + 1),
  );
  const counted = timeline.lanes.filter((lane) => lane.isCounted);
  // For each group and column, how many more lanes are in it than one column before.
  const steps = new Int32Array(colours.length * (width + 1));
  for (const lane of counted) addSteps(steps, rows, timeline, lane, view, width);
  paintPixels(canvas, (pixels) => {
    const counts = new Int32Array(colours.length);
    for (let x = 0; x < width; ++x) {
      for (let group = 0, below = 0, y = height - 1; group < colours.length; ++group) {
        below += counts[group] = (counts[group] ?? 0) + (steps[group * (width + 1) + x] ?? 0);
        const top = height - Math.round((below * height) / counted.length);
        for (; y >= top; --y) pixels[y * width + x] = colours[group] ?? 0;
      }
    }
  });
}
