// The top-down tree as a flame graph, with its roots at the top and without the time of Eaves.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { total } from "../data/table";
import { fittedName, format, loopName, shareOf } from "../format";
import { useApp } from "../state";
import { Empty } from "../ui/controls";
import { useSize } from "../ui/size";
import { selectContext, selectedContext } from "./contexts";

const frameHeight = 19;
const narrowest = 2;

export function Flame({ measure }: { measure: "total_time" | "total_flop" }): JSX.Element {
  const app = useApp();
  const tree = app.report.topDown;
  const [frame, { width }] = useSize();
  const [zoomed, setZoomed] = useState<number>();
  const valueOf = (row: number): number =>
    tree.code(row)?.functionKind === "overhead" ? 0 : (tree.number(measure, row, app.side) ?? 0);
  const top = zoomed !== undefined && valueOf(zoomed) > 0 ? zoomed : undefined;
  const whole = total(tree.children(-1), valueOf);
  const scale = (width - 16) / (top === undefined ? whole : valueOf(top));

  const frames: { row: number; x: number; width: number; depth: number }[] = [];
  const addChildren = (parent: number, x: number, depth: number): void => {
    const wide = tree.children(parent).filter((row) => valueOf(row) * scale >= narrowest);
    for (const row of wide.sort((a, b) => valueOf(b) - valueOf(a))) {
      frames.push({ row, x, width: valueOf(row) * scale, depth });
      x += valueOf(row) * scale;
    }
  };
  const path = top === undefined ? [] : [top, ...tree.ancestors(top)].reverse();
  frames.push(...path.map((row, depth) => ({ row, x: 0, width: width - 16, depth })));
  addChildren(top ?? -1, 0, path.length);
  for (const { row, x, depth } of frames) if (depth >= path.length) addChildren(row, x, depth + 1);

  const current = selectedContext(app);
  const unit = measure === "total_time" ? "seconds" : "count";
  return (
    <div class={app.operation.length > 1 ? "flame paired" : "flame"} ref={frame}>
      {whole === 0 && (
        <Empty>There is {measure === "total_time" ? "no time" : "no FLOP"} to draw.</Empty>
      )}
      {frames.map(({ row, x, width: own, depth }) => {
        const code = tree.code(row);
        const name = code?.name ?? "negligible contexts";
        const isMarked =
          current === undefined ? code && code.subject === app.state.selected : row === current;
        const classes = [
          code?.kind,
          code?.group === "Application" ? "own" : "",
          tree.change(measure, row),
          isMarked ? "marked" : "",
        ];
        return (
          <button
            key={row}
            class={classes.join(" ")}
            tabIndex={own > 40 ? 0 : -1}
            title={`${name}\n${format(valueOf(row), unit, app.units)}, ${shareOf(valueOf(row), whole)}`}
            style={{ left: 8 + x, top: 8 + depth * frameHeight, width: own - 1 }}
            onClick={() => selectContext(app, row)}
            onDblClick={() =>
              setZoomed(row === top || (depth === 0 && top !== undefined) ? undefined : row)
            }
          >
            {own > 28 && fittedName(code ? loopName(code) : name, Math.floor(own / 6.2))}
          </button>
        );
      })}
    </div>
  );
}
