// One pie for each process, cut by the self time of its functions.
import { arc, pie } from "d3-shape";
import type { JSX } from "preact";

import type { Sheet } from "../data/sheet";
import { total } from "../data/table";
import { format, shareOf } from "../format";
import { fittedName } from "../names";
import { useApp } from "../state";
import { Key, seriesColour } from "../ui/figures";

const mostSlices = 7;
const mostPies = 128;
const radius = 44;

/** The upper rows of a load balance, by self time and without the time of Eaves. */
export const busiestFunctions = (sheet: Sheet): number[] =>
  sheet
    .children(-1)
    .filter((row) => sheet.code(row)?.functionKind !== "overhead")
    .sort((x, y) => sheet.weight("self_time", y) - sheet.weight("self_time", x));

export function Pies({ sheet, names }: { sheet: Sheet; names: string[] }): JSX.Element | null {
  const { select } = useApp();
  const time = (row: number): number => sheet.weight("self_time", row);
  const functions = busiestFunctions(sheet).filter((row) => time(row) > 0);
  const named = functions.slice(0, mostSlices);
  const codes = [...named.map((row) => sheet.code(row)), undefined];
  const times = names.map(() => codes.map(() => 0));
  functions.forEach((row, rank) => {
    for (const child of sheet.children(row)) {
      const slices = times[sheet.number("position", child, 0) ?? 0] ?? [];
      const slice = Math.min(rank, named.length);
      slices[slice] = (slices[slice] ?? 0) + time(child);
    }
  });
  const sums = times.map((slices) => total(slices, (value) => value));
  const most = sums.reduce((x, y) => Math.max(x, y), 0);
  if (most === 0) return null;

  const nameOf = (slice: number): string => fittedName(codes[slice]?.name ?? "All others", 36);
  const colourOf = (slice: number): string => seriesColour(codes[slice] ? slice : mostSlices);
  return (
    <div class="pies">
      <div class="pie-row">
        {times.slice(0, mostPies).map((slices, index) => {
          const sum = sums[index] ?? 0;
          const outerRadius = radius * Math.sqrt(sum / most);
          return (
            <figure key={index}>
              <svg
                width={2 * radius}
                height={2 * radius}
                viewBox={`${-radius} ${-radius} ${2 * radius} ${2 * radius}`}
                role="img"
                aria-label={names[index]}
              >
                {pie<number>()
                  .sortValues(null)(slices)
                  .map(
                    (slice, at) =>
                      slice.value > 0 && (
                        <path
                          key={at}
                          d={arc()({ ...slice, innerRadius: 0, outerRadius }) ?? ""}
                          style={{ fill: colourOf(at) }}
                          onClick={() => select(codes[at]?.subject)}
                        >
                          <title>{`${nameOf(at)}\n${format(slice.value, "seconds")}, ${shareOf(slice.value, sum)}`}</title>
                        </path>
                      ),
                  )}
              </svg>
              <figcaption>
                {names[index]}
                <div class="faint">{format(sum, "seconds")}</div>
              </figcaption>
            </figure>
          );
        })}
        {names.length > mostPies && (
          <p class="note">
            Group by node to see the other {format(names.length - mostPies, "count")}.
          </p>
        )}
      </div>
      <div class="pie-keys">
        {codes.map(
          (code, slice) =>
            (code || functions.length > mostSlices) && (
              <Key key={slice} colour={colourOf(slice)}>
                {nameOf(slice)}
              </Key>
            ),
        )}
      </div>
    </div>
  );
}
