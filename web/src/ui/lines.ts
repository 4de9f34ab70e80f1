// Which lines a grid has, under the user's sorting, search and open rows, and which is in view.
import type { RefObject } from "preact";
import { useMemo, useRef } from "preact/hooks";

import { useKeptScroll } from "../kept";
import { ancestorsOf, type Line, type OpenRows, outline, useOpenRows, useOrder } from "./outline";
import type { Rows, Search } from "./Search";

// These are also in style/tables.css.
export const rowHeight = 24;
export const headHeight = 27;

export interface LineOptions extends Rows {
  search?: Search;
  /** The rows of a tree that are open at first. */
  opened?: Set<number>;
  /** When this changes, the grid forgets what the user has opened, and how far it was scrolled. */
  basis?: string;
  /** The row to keep in view while there is no current one. */
  inView?: number;
}

export interface Lines extends OpenRows, ReturnType<typeof useOrder> {
  lines: Line[];
  found?: Set<number>;
  /** The index of the line that is kept in view, or -1. */
  at: number;
}

const noRows = new Set<number>();

function scrollToLine(element: HTMLElement, at: number): void {
  const above = element.scrollTop - at * rowHeight;
  const below = -above + rowHeight + headHeight - element.clientHeight;
  const isNear = Math.max(above, below) < 2 * rowHeight;
  const half = Math.floor((element.clientHeight - headHeight) / rowHeight / 2);
  if (isNear) element.scrollTop += Math.max(0, below) - Math.max(0, above);
  else element.scrollTop = (at - half) * rowHeight;
}

export function useLines(
  options: LineOptions,
  frame: RefObject<HTMLElement>,
  isLaidOut: boolean,
): Lines {
  const { name, sheet, current, keep, search, basis = "" } = options;
  const ordering = useOrder(name, sheet, options.sortKey);
  const { sort, order } = ordering;
  const query = search?.query ?? "";
  const found = useMemo(() => search?.found && new Set(search.found), [search?.found]);

  // What is opened during a search closes again with its end.
  const usual = useOpenRows(`${name}.open`, basis, sheet, options.opened ?? noRows);
  const withMatches = useMemo(
    () => (found ? new Set([...usual.open, ...ancestorsOf(sheet, found)]) : noRows),
    [sheet, usual.open, found],
  );
  const searched = useOpenRows(`${name}.found`, `${basis} ${query}`, sheet, withMatches);
  const { open, setOpen } = found ? searched : usual;

  const isSearchNewer = !!found && !!search?.isNewer;
  const target = isSearchNewer ? search.found?.[0] : (current ?? options.inView);
  const selectedRoot =
    current === undefined ? -1 : ([...sheet.ancestors(current)].at(-1) ?? current);
  const isFiltered = (root: number): boolean => !!found && !sheet.isCallTree && !found.has(root);
  const spared = !isSearchNewer && isFiltered(selectedRoot) ? selectedRoot : -1;
  const lines = useMemo(
    () =>
      outline(
        sheet,
        order,
        open,
        (root) => (root === spared || !isFiltered(root)) && (keep?.(root) ?? true),
      ),
    [sheet, order, open, found, keep, spared],
  );
  const at = useMemo(() => lines.findIndex(({ row }) => row === target), [lines, target]);

  const sorting = JSON.stringify(sort);
  const placedSorting = useRef(sorting);
  const place = (element: HTMLElement): boolean => {
    const isResorted = placedSorting.current !== sorting;
    placedSorting.current = sorting;
    const closed = [...sheet.ancestors(target ?? -1)].filter((row) => !open.has(row));
    if (closed.length > 0) setOpen(closed, true);
    else if (isResorted || at < 0) element.scrollTop = 0;
    else scrollToLine(element, at);
    return closed.length === 0;
  };
  useKeptScroll(frame, name, [basis, sorting, query, target].join(" "), place, isLaidOut && lines);
  return { ...ordering, lines, found, at, open, setOpen };
}
