// A sortable list or tree of any size. Only the rows in view are in the document.
import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useMemo, useState } from "preact/hooks";

import type { ColumnSpec } from "../columns";
import type { Sheet } from "../data/sheet";
import { useApp } from "../state";
import { FigureCell, fitting, indenter } from "./cells";
import { Icon } from "./controls";
import { CodeLabel } from "./figures";
import { type MenuSection, operationMenu, type Point, useMenu } from "./Menu";
import { ancestorsOf, type Line, matches, orderOf, outline, type Sort, subTree } from "./outline";
import { useSize } from "./size";

const rowHeight = 24;
const headHeight = 27;
const spareRows = 6;
const roomyLabelWidth = 580; // beyond which the figures get the room
const characterWidth = 6.6;

export interface GridProps {
  name: string;
  heading: string;
  sheet: Sheet;
  columns: ColumnSpec[];
  sortKey: string;
  query?: string;
  /** Filters the rows of a list. Pass the same function each time, as the grid's state depends on it. */
  keep?: (row: number) => boolean;
  /** The rows of a tree that are open at first, and again whenever this changes. */
  opened?: Set<number>;
  /** The row that keys move from. It is kept in view. */
  current: number | undefined;
  /** The row to keep in view while there is no current one. */
  inView?: number;
  isMarked?: (row: number) => boolean;
  leastLabelWidth?: number;
  label?: (row: number) => ComponentChildren;
  remark?: (row: number) => ComponentChildren;
  onSelect: (row: number) => void;
  /** Called on a click, for grids in which a click does more than select. */
  onClick?: (row: number) => void;
  /** For a double click, and Enter. */
  onActivate?: (row: number) => void;
  menu?: (row: number | undefined) => MenuSection[];
}

export function Grid(props: GridProps): JSX.Element {
  const { sheet, current, keep, opened } = props;
  const app = useApp();
  const id = useId();
  const [frame, { width, height }] = useSize();
  const [menu, openMenu] = useMenu();
  const [firstLine, setFirstLine] = useState(0);
  const [chosenSort, setSort] = useState<Sort>();
  const sort = useMemo(
    () => chosenSort ?? { key: props.sortKey, byWeight: true },
    [chosenSort, props.sortKey],
  );

  const found = useMemo(() => matches(sheet, props.query ?? ""), [sheet, props.query]);
  const openAtFirst = useMemo(
    () => (found ? ancestorsOf(sheet, found) : (opened ?? new Set<number>())),
    [sheet, found, opened],
  );
  const [toggled, setToggled] = useState<{ from: Set<number>; open: Set<number> }>();
  const open = toggled?.from === openAtFirst ? toggled.open : openAtFirst;
  const setOpen = (rows: Iterable<number>, isOpen: boolean): void => {
    const next = new Set(open);
    for (const row of rows) {
      if (isOpen) next.add(row);
      else next.delete(row);
    }
    setToggled({ from: openAtFirst, open: next });
  };

  const order = useMemo(() => orderOf(sheet, sort, app.operation), [sheet, sort, app.operation]);
  const lines = useMemo(
    () => outline(sheet, order, open, found).filter(({ row }) => keep?.(row) ?? true),
    [sheet, order, open, found, keep],
  );
  const target = current ?? props.inView;
  const at = useMemo(() => lines.findIndex(({ row }) => row === target), [lines, target]);
  const pageLines = Math.max(1, Math.floor((height - headHeight) / rowHeight));

  useLayoutEffect(() => {
    if (frame.current) frame.current.scrollTop = 0;
  }, [sort, found, keep]);
  useLayoutEffect(() => {
    if (current === undefined || found) return;
    if (at < 0 && sheet.isTree) setOpen(sheet.ancestors(current), true);
  }, [current]);
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element || at < 0 || height === 0) return;
    const above = element.scrollTop - at * rowHeight;
    const below = -above + rowHeight + headHeight - height;
    const isNear = Math.max(above, below) < 2 * rowHeight;
    if (!isNear) element.scrollTop = (at - Math.floor(pageLines / 2)) * rowHeight;
    else element.scrollTop += Math.max(0, below) - Math.max(0, above);
  }, [target, at < 0, openAtFirst, height === 0]);

  const isExact = app.units.counts === "exact";
  const widthOf = (spec: ColumnSpec): number =>
    (spec.width ?? (isExact ? 132 : 84)) + (spec.hasBar && sheet.sides.length > 1 ? 36 : 0);
  const leastLabelWidth =
    props.leastLabelWidth ?? Math.max(280, Math.min(0.4 * width, roomyLabelWidth));
  const columns = fitting(props.columns, widthOf, width - leastLabelWidth);
  const rest = columns.reduce((room, spec) => room - widthOf(spec), width);
  const spare = Math.floor(Math.max(0, Math.min(56, (rest - roomyLabelWidth) / columns.length)));
  const labelWidth = Math.max(Math.min(220, leastLabelWidth), rest - spare * columns.length);
  const template = [labelWidth, ...columns.map((spec) => widthOf(spec) + spare)]
    .map((each) => `${each}px`)
    .join(" ");

  const top = Math.max(0, Math.min(firstLine, lines.length - pageLines));
  const start = Math.max(0, top - spareRows);
  const drawn = lines.slice(start, top + pageLines + spareRows);
  const indentOf = indenter(lines.slice(top, top + pageLines + 1), labelWidth * 0.36);

  const showMenu = (point: Point, row: number | undefined): void => {
    const isBranch = row !== undefined && sheet.children(row).length > 0;
    const items = isBranch
      ? [
          { title: "Expand sub-tree", act: () => setOpen(subTree(sheet, row), true) },
          { title: "Collapse sub-tree", act: () => setOpen(subTree(sheet, row), false) },
        ]
      : [];
    openMenu(point, [{ items }, ...(props.menu?.(row) ?? []), operationMenu(app)]);
  };
  const onContextMenu = (event: JSX.TargetedMouseEvent<HTMLElement>): void => {
    const element = (event.target as Element).closest<HTMLElement>("[data-row]");
    const row = element ? Number(element.dataset.row) : current;
    event.preventDefault();
    if (element && row !== undefined && row !== current) props.onSelect(row);
    showMenu(event, row);
  };

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.target !== event.currentTarget || event.altKey) return;
    const goTo = (index: number): void => {
      const line = lines[Math.max(0, Math.min(lines.length - 1, index))];
      if (line) props.onSelect(line.row);
    };
    const row = lines[at]?.row;
    const parent = sheet.parents[row ?? -1] ?? -1;
    const isOpen = row !== undefined && open.has(row) && sheet.children(row).length > 0;
    const actions: Record<string, () => void> = {
      ArrowDown: () => goTo(at + 1),
      ArrowUp: () => goTo(at - 1),
      PageDown: () => goTo(at + pageLines),
      PageUp: () => goTo(at - pageLines),
      Home: () => goTo(0),
      End: () => goTo(Infinity),
      ...(row !== undefined && {
        ArrowRight: () => (isOpen ? goTo(at + 1) : setOpen([row], true)),
        ArrowLeft: () => (isOpen ? setOpen([row], false) : parent >= 0 && props.onSelect(parent)),
        "*": () => setOpen(subTree(sheet, row), true),
        Enter: () => props.onActivate?.(row),
      }),
    };
    const action = actions[event.key];
    if (action) event.preventDefault();
    action?.();
  };

  const header = (key: string, title: string, isText: boolean): JSX.Element => {
    const isSorted = sort.key === key && !(sort.byWeight && app.operation.length > 1);
    const isAscending = isSorted ? !sort.isAscending : !key;
    const direction = sort.isAscending ? "ascending" : "descending";
    return (
      <div
        key={key}
        role="columnheader"
        class={isText ? "drawn" : ""}
        aria-sort={isSorted ? direction : undefined}
      >
        <button onClick={() => setSort({ key, isAscending })}>
          {title}
          {isSorted && <Icon name={sort.isAscending ? "up" : "down"} />}
        </button>
      </div>
    );
  };

  const drawLine = ({ row, depth }: Line, index: number): JSX.Element => {
    const isBranch = sheet.children(row).length > 0;
    const indent = Math.max(0, indentOf(depth));
    const remark = props.remark?.(row);
    const length =
      (labelWidth - indent - (sheet.isTree ? 54 : 44) - (remark ? 52 : 0)) / characterWidth;
    const toggle = (event: MouseEvent): void => {
      event.stopPropagation();
      setOpen(event.shiftKey ? subTree(sheet, row) : [row], !open.has(row));
    };
    return (
      <div
        key={row}
        id={`${id}-${row}`}
        role="row"
        data-row={row}
        class={props.isMarked?.(row) ? "marked" : ""}
        aria-rowindex={start + index + 2}
        aria-selected={row === current}
        aria-level={sheet.isTree ? depth + 1 : undefined}
        aria-expanded={isBranch ? open.has(row) : undefined}
        style={{ top: (start + index) * rowHeight }}
        onClick={() => (props.onClick ?? props.onSelect)(row)}
        onDblClick={(event) => (props.onActivate ? props.onActivate(row) : toggle(event))}
      >
        <div role="rowheader" style={{ paddingLeft: indent + (sheet.isTree ? 4 : 10) }}>
          {sheet.isTree && (
            <span class="twisty" onClick={toggle} onDblClick={(event) => event.stopPropagation()}>
              {isBranch && <Icon name={open.has(row) ? "down" : "chevron"} />}
            </span>
          )}
          {props.label?.(row) ?? <CodeLabel sheet={sheet} row={row} length={length} />}
          {remark}
        </div>
        {columns.map((spec) => (
          <FigureCell key={spec.key} sheet={sheet} spec={spec} row={row} />
        ))}
      </div>
    );
  };

  // Preact skips an element that it has seen, so scrolling pays only for the lines that come in.
  const known = useMemo(
    () => ({ lines: new Map<string, JSX.Element>() }),
    [props, app, lines, template],
  );
  known.lines = new Map(
    drawn.map((line, index) => {
      const key = `${line.row} ${indentOf(line.depth)}`;
      return [key, known.lines.get(key) ?? drawLine(line, index)];
    }),
  );

  return (
    <>
      <div
        class="grid"
        ref={frame}
        role={sheet.isTree ? "treegrid" : "grid"}
        aria-label={props.name}
        aria-rowcount={lines.length + 1}
        aria-activedescendant={at >= 0 ? `${id}-${target ?? ""}` : undefined}
        tabIndex={0}
        style={{ "--columns": template }}
        onScroll={(event) => setFirstLine(Math.floor(event.currentTarget.scrollTop / rowHeight))}
        onKeyDown={onKeyDown}
        onContextMenu={onContextMenu}
      >
        <div role="row" class="head">
          {header("", app.report.isComparison ? app.operation : props.heading, true)}
          {columns.map((spec) => header(spec.key, spec.title, !!spec.draw))}
        </div>
        <div role="rowgroup" style={{ height: lines.length * rowHeight }}>
          {width > 0 && [...known.lines.values()]}
        </div>
        {lines.length === 0 && <p class="nothing">{found ? "Nothing matches." : "None."}</p>}
      </div>
      {menu}
    </>
  );
}
