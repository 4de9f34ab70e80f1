// One result's lanes under a ruler and a chart. Dragging the lanes pans, and dragging the chart, or
// the lanes with Shift held, selects a span.
import { scaleLinear } from "d3-scale";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import { range } from "../data/table";
import { format } from "../format";
import { useKeptNumbers } from "../kept";
import { textWidth } from "../names";
import { useApp } from "../state";
import { useSize } from "../ui/size";
import type { Span, Timeline } from "./model";
import { paintCounts, paintLanes, type Palette } from "./paint";

/** A span of all lanes, or of one lane of one side. `reason` says why that was chosen. */
export interface Selection {
  span: Span;
  side?: number;
  lane?: number;
  reason?: string;
}

interface Props {
  timeline: Timeline;
  side: number;
  title: string;
  view: Span;
  palette: Palette;
  hasMessages: boolean;
  fitsLanes: boolean;
  selection: Selection | undefined;
  onView: (view: Span) => void;
  onSelect: (selection: Selection | undefined) => void;
}

const tallestLane = 40;
const readableLane = 16;
const chartHeight = 56;

export const duration = (ns: number): string => format(ns / 1e9, "seconds");

export const zoomed = ([from, to]: Span, factor: number, around = (from + to) / 2): Span => [
  around - (around - from) * factor,
  around + (to - around) * factor,
];

function Ruler({ view, width }: { view: Span; width: number }): JSX.Element {
  const { time } = useApp().units;
  const unit = time === "auto" ? "s" : time;
  const ns = { s: 1e9, ms: 1e6, µs: 1e3 }[unit];
  const scale = scaleLinear([view[0] / ns, view[1] / ns], [0, width]);
  const count = Math.max(2, width / 130);
  const textOf = (tick: number): string => `${scale.tickFormat(count)(tick)} ${unit}`;
  const fits = (tick: number): boolean => scale(tick) + 4 + textWidth(textOf(tick), 11.5) < width;
  return (
    <div class="ruler">
      {scale
        .ticks(count)
        .filter(fits)
        .map((tick) => (
          <span key={tick} style={{ left: scale(tick) }}>
            {textOf(tick)}
          </span>
        ))}
    </div>
  );
}

export function Lanes(props: Props): JSX.Element {
  const { timeline, side, view, palette, hasMessages, selection, onView, onSelect } = props;
  const { theme } = useApp().preferences;
  const [frame, { width, height }] = useSize();
  const lanes = useRef<HTMLCanvasElement>(null);
  const chart = useRef<HTMLCanvasElement>(null);
  const [[wantedScroll = 0] = [], keepScroll] = useKeptNumbers(`lanes-${side}`, 1);
  const setScroll = (y: number): void => keepScroll(y > 0 ? [Math.round(y)] : undefined);
  const [hover, setHover] = useState<{ lane: number; interval: number }>();
  const drag = useRef<{
    x: number;
    y: number;
    view: Span;
    scroll: number;
    selects: boolean;
    moved: boolean;
  }>();

  const count = timeline.lanes.length;
  const fitted = Math.min(tallestLane, height / count);
  const laneHeight = props.fitsLanes ? fitted : Math.max(fitted, readableLane);
  const scroll = Math.round(Math.max(0, Math.min(wantedScroll, count * laneHeight - height)));
  // The theme reaches the document only after this component has been laid out.
  const [shownTheme, setShownTheme] = useState(theme);
  useEffect(() => setShownTheme(theme), [theme]);
  useLayoutEffect(() => {
    if (lanes.current)
      paintLanes(lanes.current, { timeline, view, palette, laneHeight, scroll, hasMessages });
  }, [timeline, view, palette, laneHeight, scroll, hasMessages, width, height, shownTheme]);
  useLayoutEffect(() => {
    if (chart.current) paintCounts(chart.current, timeline, view);
  }, [timeline, view, width, shownTheme]);

  const length = view[1] - view[0];
  const xOf = (time: number): number => ((time - view[0]) * width) / length;
  const pointOf = (event: MouseEvent): { time: number; lane: number } => {
    const box = frame.current?.getBoundingClientRect() ?? { x: 0, y: 0 };
    return {
      time: view[0] + ((event.clientX - box.x) * length) / width,
      lane: Math.floor((event.clientY - box.y + scroll) / laneHeight),
    };
  };

  const goToCause = (lane: number, interval: number | undefined): void => {
    if (interval === undefined) return onSelect(undefined);
    const wait = timeline.waitOf(interval);
    if (!wait || wait.lane === null)
      return onSelect({ span: timeline.spanOf(interval), side, lane });
    const waiter = timeline.lanes[lane]?.name;
    const reason = `Why ${waiter} waited (${wait.pattern}): ${wait.cause || "cause unknown"}`;
    onSelect({ span: wait.span, side, lane: wait.lane, reason });
    const top = wait.lane * laneHeight;
    if (top < scroll || top + laneHeight > scroll + height) setScroll(top - height / 2);
    if (wait.span[0] < view[0] || wait.span[1] > view[1]) {
      onView([Math.min(wait.span[0], view[0]), Math.max(wait.span[1], view[1])]);
    }
  };

  const handlers = (selects: boolean): JSX.HTMLAttributes<HTMLCanvasElement> => ({
    onPointerDown: (event) => {
      event.currentTarget.setPointerCapture(event.pointerId);
      const { clientX: x, clientY: y } = event;
      drag.current = { x, y, view, scroll, selects: selects || event.shiftKey, moved: false };
    },
    onPointerMove: (event) => {
      const start = drag.current;
      const { time, lane } = pointOf(event);
      if (!start) {
        const interval = selects ? undefined : timeline.intervalAt(lane, time);
        return setHover(interval === undefined ? undefined : { lane, interval });
      }
      const [dx, dy] = [event.clientX - start.x, event.clientY - start.y];
      start.moved ||= Math.hypot(dx, dy) > 3;
      const shift = (dx * length) / width;
      if (!start.moved) return;
      if (start.selects)
        return onSelect({ span: [Math.min(time, time - shift), Math.max(time, time - shift)] });
      onView([start.view[0] - shift, start.view[1] - shift]);
      setScroll(start.scroll - dy);
    },
    onPointerUp: (event) => {
      const { time, lane } = pointOf(event);
      if (drag.current?.moved === false)
        goToCause(lane, selects ? undefined : timeline.intervalAt(lane, time));
      drag.current = undefined;
    },
    onPointerLeave: () => setHover(undefined),
    onWheel: (event) => {
      event.preventDefault();
      const shift = (event.deltaX * length) / width;
      const [from, to] = zoomed(view, Math.exp(event.deltaY / 400), pointOf(event).time);
      onView([from + shift, to + shift]);
    },
  });

  const step = Math.ceil(readableLane / Math.max(laneHeight, 1e-3) - 1e-6);
  const firstNamed = Math.floor(scroll / (laneHeight || 1) / step);
  const named = range(Math.ceil(height / readableLane) + 1)
    .map((index) => (firstNamed + index) * step)
    .filter((lane) => lane < count);
  const chosen = selection && (selection.side ?? side) === side ? selection : undefined;
  const left = chosen ? Math.max(-2, xOf(chosen.span[0])) : 0;
  const right = chosen ? Math.min(width + 2, xOf(chosen.span[1])) : 0;

  return (
    <div class="lanes" data-side={side}>
      <b>{props.title}</b>
      <Ruler view={view} width={width} />
      <span class="note">{timeline.data.text("counted")} in each group</span>
      <canvas class="counts" ref={chart} width={width} height={chartHeight} {...handlers(true)} />
      <div class="names" onWheel={(event) => setScroll(scroll + event.deltaY)}>
        {named.map((lane) => (
          <span
            key={lane}
            style={{
              top: lane * laneHeight - scroll,
              lineHeight: `${Math.max(laneHeight, readableLane)}px`,
            }}
          >
            {timeline.lanes[lane]?.name}
          </span>
        ))}
      </div>
      <div class="plot" ref={frame}>
        <canvas
          ref={lanes}
          role="img"
          aria-label="Lanes"
          width={width}
          height={height}
          {...handlers(false)}
        />
        {chosen && right > left && (
          <div
            class="chosen"
            style={{
              left,
              width: right - left,
              top: chosen.lane === undefined ? 0 : chosen.lane * laneHeight - scroll,
              height: chosen.lane === undefined ? count * laneHeight : laneHeight,
            }}
          />
        )}
      </div>
      <span class="note hover">{hover && describe(timeline, hover.lane, hover.interval)}</span>
    </div>
  );
}

function describe(timeline: Timeline, lane: number, interval: number): string {
  const { name, category } = timeline.labelOf(interval);
  const [begin, end] = timeline.spanOf(interval);
  const text = `${timeline.lanes[lane]?.name}: ${name} (${category}), ${duration(end - begin)}`;
  const wait = timeline.waitOf(interval);
  if (!wait || wait.lane === null) return text;
  const cause = `${wait.cause || "an unknown cause"} on ${timeline.lanes[wait.lane]?.name}`;
  return `${text}; ${wait.pattern}, because of ${cause}. Click to go there.`;
}
