// Paints lanes and the chart above them. A pixel has the colour of the interval at its middle, so
// the work grows with the intervals in view and not with their overlaps.
import { groupBy, total } from "../data/table";
import type { Label, Span, Timeline } from "./model";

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

/** The palette's colours as the words of an ImageData. */
function pixelsOf(canvas: HTMLCanvasElement, palette: Palette): Uint32Array {
  const context = new OffscreenCanvas(palette.entries.length, 1).getContext("2d", {
    willReadFrequently: true,
  });
  if (!context) return new Uint32Array();
  palette.entries.forEach(([, variable], index) => {
    context.fillStyle = cssColour(canvas, variable);
    context.fillRect(index, 0, 1, 1);
  });
  return new Uint32Array(context.getImageData(0, 0, palette.entries.length, 1).data.buffer);
}

function paintPixels(canvas: HTMLCanvasElement, paint: (pixels: Uint32Array) => void): void {
  const image = new ImageData(canvas.width, canvas.height);
  paint(new Uint32Array(image.data.buffer));
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

const columnOf = ([from, to]: Span, width: number) => {
  const scale = width / (to - from);
  return (time: number): number => Math.round((time - from) * scale);
};

export function paintLanes(canvas: HTMLCanvasElement, scene: Scene): void {
  const { timeline, view, palette, laneHeight, scroll } = scene;
  const { width, height } = canvas;
  if (width === 0 || height === 0) return;
  const colours = pixelsOf(canvas, palette);
  const byLabel = Uint32Array.from(
    timeline.labels,
    (label) => colours[palette.indexOf(label)] ?? 0,
  );
  const column = columnOf(view, width);
  paintPixels(canvas, (pixels) => {
    for (let y = 0, painted = -1; y < height; ++y) {
      const position = (y + scroll + 0.5) / laneHeight;
      const id = Math.floor(position);
      const lane = timeline.lanes[id];
      if (!lane) break;
      const row = y * width;
      if (laneHeight >= 5 && (position - id) * laneHeight > laneHeight - 1) continue;
      if (id === painted) pixels.copyWithin(row, row - width, row);
      else {
        timeline.within(lane, view, (index, begin, end) => {
          const colour = byLabel[timeline.labelIds[index] ?? 0] ?? 0;
          for (let x = row + column(begin), last = row + column(end); x < last; ++x)
            pixels[x] = colour;
        });
      }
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
  const shown: number[] = [];
  for (let index = 0; index < sent.length; ++index) {
    const begin = sent[index] ?? 0;
    if (begin > view[1] || begin + (length[index] ?? 0) < view[0]) continue;
    const [from, to] = [y(sender[index]), y(receiver[index])];
    if (Math.max(from, to) >= 0 && Math.min(from, to) <= canvas.height) shown.push(index);
  }
  // A power of two, and a choice by index, keep the same lines in view while it moves.
  const stride = 2 ** Math.max(0, Math.ceil(Math.log2(shown.length / mostLines)));
  const x = (time: number): number => ((time - view[0]) * canvas.width) / (view[1] - view[0]);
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
  const groups = Int32Array.from(timeline.labels, groupPalette.indexOf);
  const counted = timeline.lanes.filter((lane) => lane.isCounted);
  const column = columnOf(view, width);
  // For each group and column, how many more lanes are in it than one column before.
  const steps = new Int32Array(colours.length * (width + 1));
  for (const lane of counted) {
    timeline.within(lane, view, (index, begin, end) => {
      const row = (groups[timeline.labelIds[index] ?? 0] ?? 0) * (width + 1);
      const [first, last] = [row + column(begin), row + column(end)];
      steps[first] = (steps[first] ?? 0) + 1;
      steps[last] = (steps[last] ?? 0) - 1;
    });
  }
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
