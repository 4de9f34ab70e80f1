// The Timeline tab. In a comparison, both results are on one scale of time.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { letterOf } from "../data/sheet";
import { groupBy, total } from "../data/table";
import { shareOf } from "../format";
import { useChoice, useSwitch } from "../kept";
import { fittedName, fitWidth } from "../names";
import { NotCollected } from "../reasons";
import { useApp } from "../state";
import { Buttons, Pane, Split, Title } from "../ui/controls";
import { Key } from "../ui/figures";
import { cellFontSize } from "../ui/labels";
import { Scroller } from "../ui/Scroller";
import { useSize } from "../ui/size";
import { figuresOf } from "./figures";
import { useSelection, useView } from "./kept";
import { duration, Lanes, type Selection, zoomed } from "./Lanes";
import { type Span, Timeline } from "./model";
import { functionPalette, groupPalette } from "./paint";

const shortestView = 200;
const mostFunctions = 40;

/** The name of a row is a function's, and may end in a remark, which is never cut. */
function fittedRow(name: string, length: number): string {
  const remark = /(?:(?: in a call)?, [a-z-]+| \((?:waiting|blocked)\))$/.exec(name)?.[0] ?? "";
  return fittedName(name.slice(0, name.length - remark.length), length - remark.length) + remark;
}

/** Rows by name, with a cell for each side that has the name. */
function Figures(props: {
  label: string;
  note?: string;
  whyEmpty: string;
  sides: Map<string, string>[];
}): JSX.Element {
  const names = [...new Set(props.sides.flatMap((side) => [...side.keys()]))];
  const [frame, { width }] = useSize();
  const longest = Math.max(
    0,
    ...props.sides.flatMap((side) => [...side.values()].map(({ length }) => length)),
  );
  const room = width - 36 - props.sides.length * (12 + 7 * longest);
  return (
    <Pane label={props.label} bar={<Title note={props.note}>{props.label}</Title>}>
      <div ref={frame} />
      <Scroller class="listed" name={props.label} subject={props.note}>
        {names.length === 0 && <p class="note">{props.whyEmpty}</p>}
        <table>
          {props.sides.length > 1 && names.length > 0 && (
            <tr>
              <th />
              {props.sides.map((_, side) => (
                <th key={side}>{letterOf(side)}</th>
              ))}
            </tr>
          )}
          {names.map((name) => (
            <tr key={name} data-name={name}>
              <td title={name}>
                {fitWidth((length) => fittedRow(name, length), room, cellFontSize)}
              </td>
              {props.sides.map((side, index) => (
                <td key={index}>{side.get(name)}</td>
              ))}
            </tr>
          ))}
        </table>
      </Scroller>
    </Pane>
  );
}

function SpanProfile(props: { timelines: Timeline[]; selection: Selection }): JSX.Element {
  const { timelines, selection } = props;
  const { units } = useApp();
  const { span, side, lane, reason } = selection;
  const shown = timelines.filter((_, index) => index === (side ?? index));
  const sides = useMemo(
    () =>
      shown.map((timeline) => {
        const labels = timeline.profile(span, lane);
        const whole = total(labels, (label) => label.time);
        // Functions of different modules may have one name.
        const byName = groupBy(labels, ({ name, category }) =>
          ["Waiting", "Blocked"].includes(category) ? `${name} (${category.toLowerCase()})` : name,
        );
        return new Map(
          [...byName]
            .map(([name, alike]) => [name, total(alike, (label) => label.time)] as const)
            .sort((a, b) => b[1] - a[1])
            .slice(0, mostFunctions)
            .map(([name, time]) => [name, `${duration(time)} · ${shareOf(time, whole)}`]),
        );
      }),
    [timelines, selection, units.time],
  );
  const where = lane === undefined ? "all lanes" : shown[0]?.lanes[lane]?.name;
  const note = `${reason ? `${reason}. ` : ""}${duration(span[1] - span[0])} of ${where}`;
  return (
    <Figures
      label="Profile of the span"
      note={note}
      whyEmpty="Nothing was recorded in this span."
      sides={sides}
    />
  );
}

export function TimelineTab(): JSX.Element {
  const { report, result } = useApp();
  const timelines = useMemo(
    () => report.results.map((result) => new Timeline(result.data.table("timeline"))),
    [report],
  );
  const end = Math.max(...timelines.map((timeline) => timeline.end));
  const whole = useMemo((): Selection => ({ span: [0, end] }), [end]);
  const [view, setView] = useView(whole.span);
  const [selection, setSelection] = useSelection(timelines.map(({ lanes }) => lanes.length));
  const [colouring, setColouring] = useChoice("colours", ["group", "function"]);
  const shown = { messages: useSwitch("messages", true), all: useSwitch("fit", true) };
  const palette = useMemo(
    () => (colouring === "group" ? groupPalette : functionPalette(timelines)),
    [colouring, timelines],
  );
  const notes = [...new Set(timelines.flatMap((timeline) => timeline.data.list("notes")))].join(
    " ",
  );
  if (end === 0) return <NotCollected result={result} what="events" />;

  const show = ([from, to]: Span): void => {
    const length = Math.min(end, Math.max(to - from, shortestView));
    const begin = Math.max(0, Math.min((from + to - length) / 2, end - length));
    setView([begin, begin + length]);
  };
  const hasFewLanes = !report.isComparison && timelines.every(({ lanes }) => lanes.length <= 4);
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
        isOn={(key) => shown[key][0]}
        onChange={(key) => shown[key][1](!shown[key][0])}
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
    <Split name="lanes" direction="column" percent={hasFewLanes ? 50 : 70}>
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
              hasMessages={shown.messages[0]}
              fitsLanes={shown.all[0]}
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
          whyEmpty="No rank or thread was seen to wait for another in MPI or OpenMP."
          sides={timelines.map((each) => figuresOf(each.data, true))}
        />
        <Figures
          label="Efficiency"
          whyEmpty="It is defined for ranks of MPI and teams of OpenMP, and this run had none."
          sides={timelines.map((each) => figuresOf(each.data, false))}
        />
      </div>
    </Split>
  );
}
