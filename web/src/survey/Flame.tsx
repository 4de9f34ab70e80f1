// The top-down tree as a flame graph, with its roots at the top and without the time of Eaves.
import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";

import type { Sheet } from "../data/sheet";
import { type Code, total } from "../data/table";
import { format, shareOf } from "../format";
import { useKept, useKeptRow, useKeptScroll } from "../kept";
import { fittedCode, fittedPlaces, fitWidth, textWidth } from "../names";
import { hasCounts, hasTimes, NotCollected } from "../reasons";
import { followedOf, useApp } from "../state";
import { Empty } from "../ui/controls";
import type { Search } from "../ui/Search";
import { useSize } from "../ui/size";
import { selectContext } from "./contexts";

const frameHeight = 19;
const margin = 8;
const narrowest = 2;
const narrowestNamed = 28;
const fontSize = 11;

type Measure = "total_time" | "total_flop";

interface Frame {
  row: number;
  x: number;
  width: number;
  depth: number;
}

/** The frames beneath `top` that are wide enough to see, and those that lead to it. */
function framesOf(
  tree: Sheet,
  valueOf: (row: number) => number,
  top: number,
  width: number,
): Frame[] {
  const scale = width / total(top < 0 ? tree.children(top) : [top], valueOf);
  const path = top < 0 ? [] : [top, ...tree.ancestors(top)].reverse();
  const frames = path.map((row, depth) => ({ row, x: 0, width, depth }));
  const addChildren = (parent: number, x: number, depth: number): void => {
    const wide = tree.children(parent).filter((row) => valueOf(row) * scale >= narrowest);
    for (const row of wide.sort((a, b) => valueOf(b) - valueOf(a))) {
      frames.push({ row, x, width: valueOf(row) * scale, depth });
      x += valueOf(row) * scale;
    }
  };
  addChildren(top, 0, path.length);
  for (const { row, x, depth } of frames) if (depth >= path.length) addChildren(row, x, depth + 1);
  return frames;
}

function captionOf(code: Code | undefined, length: number): string {
  if (!code) return "negligible contexts";
  if (code.kind !== "loop") return fittedCode(code, length);
  return fittedPlaces(length < 20 ? code.name.replace("loop at ", "") : code.name, length);
}

function Nothing({ measure }: { measure: Measure }): JSX.Element {
  const { result } = useApp();
  const isTime = measure === "total_time";
  if (!(isTime ? hasTimes : hasCounts)(result))
    return <NotCollected result={result} what={isTime ? "times" : "counts"} />;
  return (
    <Empty>
      {isTime ? "The program was too short to be sampled." : "No floating-point operations ran."}
    </Empty>
  );
}

/** `marked` are the selected context, or all instances of the selection, the heaviest first. */
export function Flame(props: { measure: Measure; marked: number[]; search: Search }): JSX.Element {
  const { measure, search } = props;
  const app = useApp();
  const tree = app.report.topDown;
  const [frame, size] = useSize();
  const width = size.width - 2 * margin;
  const valueOf = (row: number): number =>
    tree.code(row)?.functionKind === "overhead" ? 0 : (tree.number(measure, row, app.side) ?? 0);
  const whole = total(tree.children(-1), valueOf);
  const [zoomed, setZoomed] = useKeptRow(`${measure}.zoom`, tree.size);
  const top = zoomed !== undefined && valueOf(zoomed) > 0 ? zoomed : -1;
  const frames = width > 0 && whole > 0 ? framesOf(tree, valueOf, top, width) : [];

  // The graph zooms, once for each selection or search, if it does not show that.
  const wanted = search.found && search.isNewer ? search.found : props.marked;
  const target = wanted.reduce(
    (best, row) => (valueOf(row) > valueOf(best) ? row : best),
    wanted[0] ?? -1,
  );
  const occasion = `${followedOf(app.state)} ${target}`;
  const [isFollowed, setFollowed] = useKept(`${measure}.followed`, occasion);
  const targetFrame = frames.find(({ row }) => row === target);
  useLayoutEffect(() => {
    if (isFollowed || frames.length === 0 || valueOf(target) === 0) return;
    setFollowed("1");
    if (targetFrame) return;
    const isNamedUnder = (value: number): boolean =>
      (width * valueOf(target)) / value > 2 * narrowestNamed;
    const path = [target, ...tree.ancestors(target)].reverse();
    setZoomed(isNamedUnder(whole) ? undefined : path.find((row) => isNamedUnder(valueOf(row))));
  }, [occasion, measure, frames.length === 0]);
  const place = (element: HTMLElement): void => {
    const y = margin + (targetFrame?.depth ?? 0) * frameHeight;
    if (y < element.scrollTop || y + frameHeight > element.scrollTop + element.clientHeight)
      element.scrollTop = y - element.clientHeight / 2;
  };
  useKeptScroll(frame, measure, `${occasion} ${top}`, place, frames.length);

  const [marked, found] = [new Set(props.marked), new Set(search.found)];
  const unit = measure === "total_time" ? "seconds" : "count";
  const drawFrame = ({ row, x, width: own, depth }: Frame): JSX.Element => {
    const code = tree.code(row);
    const caption =
      own > narrowestNamed ? fitWidth((length) => captionOf(code, length), own - 7, fontSize) : "";
    const classes = [
      code?.kind,
      code?.group === "Application" ? "own" : "",
      tree.change(measure, row),
      marked.has(row) ? "marked" : "",
      found.has(row) ? "found" : "",
    ];
    return (
      <button
        key={row}
        class={classes.join(" ")}
        tabIndex={own > 40 ? 0 : -1}
        title={`${code?.name ?? "negligible contexts"}\n${format(valueOf(row), unit)}, ${shareOf(valueOf(row), whole)}`}
        style={{ left: margin + x, top: margin + depth * frameHeight, width: own - 1 }}
        onClick={() => selectContext(app, row)}
        onDblClick={() => setZoomed(row === top || (depth === 0 && top >= 0) ? undefined : row)}
      >
        {textWidth(caption, fontSize) < own - 4 && caption}
      </button>
    );
  };
  const isMissing = whole > 0 && target >= 0 && valueOf(target) === 0;
  return (
    <>
      <div class={app.operation.length > 1 ? "flame paired" : "flame"} ref={frame}>
        {whole === 0 && <Nothing measure={measure} />}
        {frames.map(drawFrame)}
      </div>
      {(top >= 0 || isMissing) && (
        <p class="footnote">
          {isMissing &&
            `${captionOf(tree.code(target), 48)} has no frame: none of the program’s ${measure === "total_time" ? "time samples" : "FLOPs"} lie in it. `}
          {top >= 0 && (
            <>
              Zoomed to {shareOf(valueOf(top), whole)} of the whole.{" "}
              <button class="link" onClick={() => setZoomed(undefined)}>
                Reset zoom
              </button>
            </>
          )}
        </p>
      )}
    </>
  );
}
