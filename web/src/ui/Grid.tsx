// A sortable list or tree of any size. Only the rows in view are in the document.
import type { ComponentChildren, JSX } from "preact";
import { useId, useMemo, useState } from "preact/hooks";

import type { ColumnSpec } from "../columns";
import { useApp } from "../state";
import { FigureCell, indenter, layOut } from "./cells";
import { Icon } from "./controls";
import { CodeLabel } from "./labels";
import { headHeight, type LineOptions, rowHeight, useLines } from "./lines";
import { type MenuSection, operationMenu, type Point, useMenu } from "./Menu";
import { isTextual, type Line } from "./outline";
import { useSize } from "./size";

const spareRows = 6;
const remarkWidth = 52;

export interface GridProps extends LineOptions {
  heading: string;
  columns: ColumnSpec[];
  /** Says why there are no rows. */
  whyEmpty: string;
  isMarked?: (row: number) => boolean;
  leastLabelWidth?: number;
  label?: (row: number, width: number) => ComponentChildren;
  remark?: (row: number) => ComponentChildren;
  /** Called on a click, for grids in which a click does more than select. */
  onClick?: (row: number) => void;
  /** For a double click, and Enter. */
  onActivate?: (row: number) => void;
  menu?: (row: number | undefined) => MenuSection[];
}

export function Grid(props: GridProps): JSX.Element {
  const { sheet, current } = props;
  const app = useApp();
  const id = useId();
  const [frame, { width, height }] = useSize();
  const [menu, openMenu] = useMenu();
  const [firstLine, setFirstLine] = useState(0);
  const { lines, found, at, open, setOpen, sort, setSort } = useLines(props, frame, height > 0);
  const pageLines = Math.max(1, Math.floor((height - headHeight) / rowHeight));

  const isExact = app.units.counts === "exact";
  const widthOf = (spec: ColumnSpec): number =>
    (spec.width ?? (isExact ? 132 : 84)) + (spec.hasBar && sheet.sides.length > 1 ? 36 : 0);
  const { labelWidth, columns } = layOut(props.columns, widthOf, width, props.leastLabelWidth);
  const template = [labelWidth, ...columns.map(([, own]) => own)]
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
          { title: "Expand sub-tree", act: () => setOpen([row], true, true) },
          { title: "Collapse sub-tree", act: () => setOpen([row], false, true) },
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
    // A row that is only kept in view is selected first, and left by the next key.
    const stride = row === current || at < 0 ? 1 : 0;
    const parent = sheet.parents[row ?? -1] ?? -1;
    const isOpen = row !== undefined && open.has(row) && sheet.children(row).length > 0;
    const actions: Record<string, () => void> = {
      ArrowDown: () => goTo(at + stride),
      ArrowUp: () => goTo(at - stride),
      PageDown: () => goTo(at + pageLines),
      PageUp: () => goTo(at - pageLines),
      Home: () => goTo(0),
      End: () => goTo(Infinity),
      ...(row !== undefined && {
        ArrowRight: () => (isOpen ? goTo(at + 1) : setOpen([row], true)),
        ArrowLeft: () => (isOpen ? setOpen([row], false) : parent >= 0 && props.onSelect(parent)),
        "*": () => setOpen([row], true, true),
        Enter: () => props.onActivate?.(row),
      }),
    };
    const action = actions[event.key];
    if (action) event.preventDefault();
    action?.();
  };

  const header = (key: string, title: string, isText: boolean): JSX.Element => {
    const isSorted = sort.key === key && !(sort.byWeight && app.operation.length > 1);
    const isAscending = (): boolean => (isSorted ? !sort.isAscending : isTextual(sheet, key));
    const direction = sort.isAscending ? "ascending" : "descending";
    return (
      <div
        key={key}
        role="columnheader"
        class={isText ? "drawn" : ""}
        aria-sort={isSorted ? direction : undefined}
      >
        <button onClick={() => setSort({ key, isAscending: isAscending() })}>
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
    const isFound = sheet.isCallTree && found?.has(row);
    const room = labelWidth - indent - (sheet.isTree ? 34 : 24) - (remark ? remarkWidth : 0);
    const toggle = (event: MouseEvent): void => {
      event.stopPropagation();
      setOpen([row], !open.has(row), event.shiftKey);
    };
    return (
      <div
        key={row}
        id={`${id}-${row}`}
        role="row"
        data-row={row}
        class={`${props.isMarked?.(row) ? "marked" : ""} ${isFound ? "found" : ""}`}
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
          {props.label?.(row, room) ?? <CodeLabel sheet={sheet} row={row} width={room} />}
          {remark}
        </div>
        {columns.map(([spec, own]) => (
          <FigureCell key={spec.key} sheet={sheet} spec={spec} row={row} width={own} />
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
        aria-activedescendant={at >= 0 ? `${id}-${lines[at]?.row ?? ""}` : undefined}
        tabIndex={0}
        style={{ "--columns": template }}
        onScroll={(event) => setFirstLine(Math.floor(event.currentTarget.scrollTop / rowHeight))}
        onKeyDown={onKeyDown}
        onContextMenu={onContextMenu}
      >
        <div role="row" class="head">
          {header("", app.report.isComparison ? app.operation : props.heading, true)}
          {columns.map(([spec]) => header(spec.sortKey ?? spec.key, spec.title, !!spec.draw))}
        </div>
        <div role="rowgroup" style={{ height: lines.length * rowHeight }}>
          {width > 0 && [...known.lines.values()]}
        </div>
        {lines.length === 0 && (
          <p class="nothing">
            {found && sheet.size > 0 ? "Nothing matches the search." : props.whyEmpty}
          </p>
        )}
      </div>
      {menu}
    </>
  );
}
