// Shows the matrix of messages between ranks, and the collective operations.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { columnsOf } from "../columns";
import { withParents } from "../data/grouping";
import { jointName } from "../data/sheet";
import { groupBy, range, type Table } from "../data/table";
import { format, formatFigure } from "../format";
import { useChoice, useKeptRow } from "../kept";
import { hasCounts, isJob, NotCollected } from "../reasons";
import { useApp } from "../state";
import { Buttons, Empty, Pane, Split, Title } from "../ui/controls";
import { exactText, Key } from "../ui/figures";
import { Grid } from "../ui/Grid";
import { useSize } from "../ui/size";

const mostCells = 64;
const margin = 52;

/** Sums blocks of `block` senders by `block` receivers. */
function inBlocks(table: Table, block: number): Table {
  const blockOf = (of: Table, key: string, row: number): number =>
    Math.floor((of.number(key, row) ?? 0) / block);
  const pairOf = (of: Table, row: number): string =>
    `${blockOf(of, "sender", row)} ${blockOf(of, "receiver", row)}`;
  const sums = table.summed([...groupBy(table.rows(), (row) => pairOf(table, row)).values()]);
  return sums
    .with("y", (row) => blockOf(sums, "sender", row))
    .with("x", (row) => blockOf(sums, "receiver", row))
    .with("pair", (row) => pairOf(sums, row));
}

function Matrix({ measure }: { measure: string }): JSX.Element {
  const { report, operation, side } = useApp();
  const [frame, { width, height }] = useSize();
  const ranks = Math.max(
    ...report.results.map((result) => result.summary.number("world_size") ?? 1),
  );
  const block = Math.ceil(ranks / mostCells);
  const count = Math.ceil(ranks / block);
  const sheet = useMemo(
    () => report.join(report.results.map((result) => inBlocks(result.view("messages"), block))),
    [report, block],
  );
  const cell = Math.max(
    2,
    Math.min(140, Math.floor((Math.min(width, height) - margin - 16) / count)),
  );
  const nameOf = (index: number): string =>
    block === 1 ? String(index) : `${index * block}–${Math.min(ranks, (index + 1) * block) - 1}`;
  const labelled = range(count).filter(
    (index) => index % Math.ceil((ranks > 99 ? 34 : 20) / cell) === 0,
  );
  const isPaired = operation.length > 1;
  const size = count * cell;
  return (
    <>
      <div class="matrix" ref={frame}>
        <svg
          width={margin + size + 8}
          height={margin + size + 8}
          role="img"
          aria-label="Message matrix"
        >
          <g transform={`translate(${margin} ${margin})`}>
            <text class="axis-title" x={size / 2} y={-30}>
              Receiver
            </text>
            <text class="axis-title" transform={`translate(-36 ${size / 2}) rotate(-90)`}>
              Sender
            </text>
            {labelled.map((index) => (
              <g key={index} class="ticks">
                <text x={(index + 0.5) * cell} y={-8}>
                  {index * block}
                </text>
                <text x={-16} y={(index + 0.5) * cell + 4}>
                  {index * block}
                </text>
              </g>
            ))}
            <rect class="ground" width={size} height={size} />
            {range(sheet.size).map((row) => {
              const [x, y] = [Number(sheet.cell("x", row)), Number(sheet.cell("y", row))];
              const figure = sheet.figure(measure, row, operation);
              const share =
                (isPaired ? sheet.weight(measure, row) : (sheet.number(measure, row, side) ?? 0)) /
                (sheet.peak(measure) || 1);
              const hue = isPaired ? `var(--${figure.mark ?? "series-7"})` : "var(--accent)";
              const strength = 10 + 40 * share;
              return (
                <g
                  key={row}
                  data-pair={`${y} ${x}`}
                  data-value={figure.value}
                  transform={`translate(${x * cell} ${y * cell})`}
                >
                  <title>{`${nameOf(y)} → ${nameOf(x)}\n${exactText(sheet, measure, row)}`}</title>
                  <rect
                    width={cell}
                    height={cell}
                    style={{ fill: `color-mix(in srgb, ${hue} ${strength}%, var(--paper))` }}
                  />
                  {cell >= 56 && (
                    <text x={cell / 2} y={cell / 2 + 4}>
                      {formatFigure(figure)}
                    </text>
                  )}
                </g>
              );
            })}
          </g>
        </svg>
      </div>
      <div class="legend">
        {isPaired ? (
          <>
            <Key colour="var(--better)">Less in B</Key>
            <Key colour="var(--worse)">More in B</Key>
            <Key colour="var(--series-7)">The same, or on one side only</Key>
          </>
        ) : (
          <span class="key">
            0<i class="ramp" />
            {format(sheet.peak(measure), measure === "bytes" ? "bytes" : "count")}
          </span>
        )}
        {block > 1 && (
          <span>
            Each cell sums {block} by {block} ranks
          </span>
        )}
      </div>
    </>
  );
}

/** Each operation, and beneath it each rank. */
const byOperation = (table: Table): Table =>
  withParents(table, (row) => table.cell("rank", row) === null);

export function Messages(): JSX.Element {
  const { report, result } = useApp();
  const [measure, setMeasure] = useChoice("measure", ["bytes", "messages"]);
  const collectives = report.sheet("collectives", (each) =>
    byOperation(each.data.table("collectives")),
  );
  const [current, setCurrent] = useKeptRow("collective", collectives.size);
  const hasMessages = report.results.some((each) => each.view("messages").size > 0);
  if (!hasMessages && collectives.size === 0) {
    if (isJob(result) && !hasCounts(result))
      return <NotCollected result={result} what="counts of messages" />;
    if (isJob(result))
      return <Empty>No rank sent a message, or called a collective operation.</Empty>;
    return (
      <Empty command={`mpirun -n 4 eaves run -- ${result.data.text("command")}`}>
        This run made no MPI call. To profile an MPI job:
      </Empty>
    );
  }
  const bar = (
    <>
      <Title note="between ranks of the world">Point to point</Title>
      <Buttons
        label="Measure"
        choices={[
          ["bytes", "Bytes"],
          ["messages", "Messages"],
        ]}
        value={measure}
        onChange={setMeasure}
      />
    </>
  );
  const label = (row: number): JSX.Element => (
    <span class="label">
      <span class="base">
        {jointName(collectives.onSides(row, (table, own) => table.text("position", own)))}
      </span>
    </span>
  );
  return (
    <Split name="messages" direction="row" percent={50}>
      <Pane label="Point to point" bar={bar}>
        {hasMessages ? (
          <Matrix measure={measure} />
        ) : !hasCounts(result) ? (
          <NotCollected result={result} what="counts of messages" />
        ) : (
          <Empty>No rank sent a message to another.</Empty>
        )}
      </Pane>
      <Pane label="Collectives" bar={<Title note="summed over ranks">Collectives</Title>}>
        <Grid
          name="Collectives"
          heading="Operation"
          sheet={collectives}
          columns={columnsOf(collectives, { calls: 2, bytes: 1, time: 3, wait_time: 0 })}
          sortKey="time"
          label={label}
          whyEmpty="No rank called a collective operation."
          current={current}
          onSelect={setCurrent}
        />
      </Pane>
    </Split>
  );
}
