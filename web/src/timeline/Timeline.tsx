// The Timeline tab. In a comparison, both results are on one scale of time.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { letterOf } from "../data/sheet";
import { total } from "../data/table";
import { fittedName, format, shareOf } from "../format";
import { useApp } from "../state";
import { Buttons, Empty, Pane, Split, Title } from "../ui/controls";
import { Key } from "../ui/figures";
import { duration, Lanes, type Selection, zoomed } from "./Lanes";
import { type Span, Timeline } from "./model";
import { type Colouring, functionPalette, groupPalette } from "./paint";

const shortestView = 200;
const mostFunctions = 40;

/** Rows by name, with a cell for each side that has the name. */
function Figures(props: {
  label: string;
  note?: string;
  sides: Map<string, string>[];
}): JSX.Element {
  const names = [...new Set(props.sides.flatMap((side) => [...side.keys()]))];
  return (
    <Pane label={props.label} bar={<Title note={props.note}>{props.label}</Title>}>
      <div class="listed">
        <table>
          {props.sides.length > 1 && (
            <tr>
              <th />
              {props.sides.map((_, side) => (
                <th key={side}>{letterOf(side)}</th>
              ))}
            </tr>
          )}
          {names.map((name) => (
            <tr key={name} data-name={name}>
              <td title={name}>{fittedName(name, 60)}</td>
              {props.sides.map((side, index) => (
                <td key={index}>{side.get(name)}</td>
              ))}
            </tr>
          ))}
        </table>
      </div>
    </Pane>
  );
}

function figuresOf(timeline: Timeline, areWaits: boolean): Map<string, string> {
  const figures = timeline.data.table("figures");
  const rows = figures.rows().filter((row) => figures.cell("is_wait", row) === areWaits);
  const text = (row: number): string =>
    format(figures.number("value", row) ?? 0, areWaits ? "seconds" : "percent");
  return new Map(rows.map((row) => [figures.text("name", row), text(row)]));
}

function SpanProfile(props: { timelines: Timeline[]; selection: Selection }): JSX.Element {
  const { timelines, selection } = props;
  const { span, side, lane, reason } = selection;
  const shown = timelines.filter((_, index) => index === (side ?? index));
  const sides = useMemo(
    () =>
      shown.map((timeline) => {
        const labels = timeline.profile(span, lane);
        const whole = total(labels, (label) => label.time);
        return new Map(
          labels.slice(0, mostFunctions).map(({ name, category, time }) => {
            const state = ["Waiting", "Blocked"].includes(category)
              ? ` (${category.toLowerCase()})`
              : "";
            return [name + state, `${duration(time)} · ${shareOf(time, whole)}`];
          }),
        );
      }),
    [timelines, selection],
  );
  const where = lane === undefined ? "all lanes" : shown[0]?.lanes[lane]?.name;
  const note = `${reason ? `${reason}. ` : ""}${duration(span[1] - span[0])} of ${where}`;
  return <Figures label="Profile of the span" note={note} sides={sides} />;
}

export function TimelineTab(): JSX.Element {
  const { report } = useApp();
  const timelines = useMemo(
    () => report.results.map((result) => new Timeline(result.data.table("timeline"))),
    [report],
  );
  const end = Math.max(...timelines.map((timeline) => timeline.end));
  const whole = useMemo((): Selection => ({ span: [0, end] }), [end]);
  const [view, setView] = useState(whole.span);
  const [selection, setSelection] = useState<Selection>();
  const [colouring, setColouring] = useState<Colouring>("group");
  const [shown, setShown] = useState({ messages: true, all: true });
  const palette = useMemo(
    () => (colouring === "group" ? groupPalette : functionPalette(timelines)),
    [colouring, timelines],
  );
  const notes = [...new Set(timelines.flatMap((timeline) => timeline.data.list("notes")))].join(
    " ",
  );
  if (end === 0) return <Empty command="eaves run -- PROGRAM">This result has no events.</Empty>;

  const show = ([from, to]: Span): void => {
    const length = Math.min(end, Math.max(to - from, shortestView));
    const begin = Math.max(0, Math.min((from + to - length) / 2, end - length));
    setView([begin, begin + length]);
  };
  const tenth = (view[1] - view[0]) / 10;
  const moves: Record<string, Span> = {
    "+": zoomed(view, 0.5),
    "-": zoomed(view, 2),
    Home: whole.span,
    Enter: (selection ?? whole).span,
    ArrowLeft: [view[0] - tenth, view[1] - tenth],
    ArrowRight: [view[0] + tenth, view[1] + tenth],
  };

  const bar = (
    <>
      <Buttons
        label="Colour by"
        choices={[
          ["group", "Groups"],
          ["function", "Functions"],
        ]}
        value={colouring}
        onChange={setColouring}
      />
      <Buttons
        label="Show"
        choices={[
          ["messages", "Messages"],
          ["all", "Fit all lanes"],
        ]}
        isOn={(key) => shown[key]}
        onChange={(key) => setShown({ ...shown, [key]: !shown[key] })}
      />
      <Buttons
        label="Zoom"
        choices={[
          ["+", "+"],
          ["-", "−"],
          ["Enter", "Span"],
          ["Home", "All"],
        ]}
        onChange={(key) => show(moves[key] ?? view)}
      />
      <span class="keys grow">
        {palette.entries.map(([name, variable]) => (
          <Key key={name} colour={`var(${variable})`}>
            {fittedName(name, 24)}
          </Key>
        ))}
      </span>
    </>
  );
  return (
    <Split direction="column" percent={70}>
      <Pane label="Timeline" bar={bar}>
        <div
          class="timelines"
          tabIndex={0}
          data-view={view.join(" ")}
          onKeyDown={(event) => {
            const move = moves[event.key];
            if (move) show(move);
            if (event.key === "Escape") setSelection(undefined);
          }}
        >
          {timelines.map((timeline, side) => (
            <Lanes
              key={side}
              {...{ timeline, side, view, palette, selection }}
              title={report.isComparison ? letterOf(side) : ""}
              hasMessages={shown.messages}
              fitsLanes={shown.all}
              onView={show}
              onSelect={setSelection}
            />
          ))}
          <p class="note">
            Scroll to zoom, drag to pan, drag the chart to select a span, and click a wait to go to
            its cause. {notes}
          </p>
        </div>
      </Pane>
      <div class="beside">
        <SpanProfile timelines={timelines} selection={selection ?? whole} />
        <Figures
          label="Waits"
          note="by cause, in the whole run"
          sides={timelines.map((each) => figuresOf(each, true))}
        />
        <Figures label="Efficiency" sides={timelines.map((each) => figuresOf(each, false))} />
      </div>
    </Split>
  );
}
