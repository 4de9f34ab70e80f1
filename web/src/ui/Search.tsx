// The search of a grid. In a list it leaves out the rows that do not match. In a call tree it hides
// nothing, and marks and opens the matches.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import type { Sheet } from "../data/sheet";
import { counted, exact } from "../format";
import { useKept } from "../kept";
import { followedOf, useApp } from "../state";
import { Icon } from "./controls";
import { matches, useOrder } from "./outline";

/** What a grid and its search have in common. */
export interface Rows {
  name: string;
  sheet: Sheet;
  sortKey: string;
  /** Filters the rows of a list. Pass the same function each time: the grid's rows depend on it. */
  keep?: (row: number) => boolean;
  /** The row that keys move from. It is kept in view. */
  current: number | undefined;
  onSelect: (row: number) => void;
}

export interface Search {
  rows: Rows;
  query: string;
  /** The matches, in the grid's order. Without a query there is no list. */
  found?: number[];
  /** Whether the search is newer than the selection. If not, it must not hide that. */
  isNewer: boolean;
  setQuery: (query: string) => void;
}

/** `keys` are those of further columns to search. Searches with one `name` share their query. */
export function useSearch(rows: Rows, { name = rows.name, keys = [] as string[] } = {}): Search {
  const { sheet, keep } = rows;
  const selection = `${rows.current ?? ""} ${followedOf(useApp().state)}`;
  const [query = "", setQuery] = useKept(`${name}.search`);
  const [typed, setTyped] = useKept(`${name}.typed`, selection);
  const { order } = useOrder(rows.name, sheet, rows.sortKey);
  const found = useMemo(
    () =>
      matches(sheet, query, keys)
        ?.filter((row) => keep?.(row) ?? true)
        .sort(order),
    [sheet, query, keep, order],
  );
  return {
    rows,
    query,
    found,
    isNewer: !!typed,
    setQuery: (text) => {
      setQuery(text);
      setTyped(text && "1");
    },
  };
}

/** The row that is `step` after `current` in `rows`, round the ends. */
function rowAfter(rows: number[], current: number | undefined, step: 1 | -1): number | undefined {
  const at = rows.indexOf(current ?? -1);
  return rows.at(at < 0 ? Math.min(0, step) : (at + step) % rows.length);
}

/** Counts `rows`, and steps through them. */
export function Stepper(props: {
  rows: number[];
  current: number | undefined;
  words: [one: string, many: string];
  onSelect: (row: number) => void;
}): JSX.Element {
  const { rows, current, words } = props;
  const at = rows.indexOf(current ?? -1);
  const button = (title: string, icon: string, step: 1 | -1): JSX.Element => (
    <button
      class="tool"
      title={`${title} ${words[0]}`}
      onClick={() => props.onSelect(rowAfter(rows, current, step) ?? 0)}
    >
      <Icon name={icon} />
    </button>
  );
  return (
    <span class="stepper" data-of={words[1]} role="status">
      {at >= 0 && `${exact(at + 1)} of `}
      {counted(rows.length, ...words)}
      {rows.length > 0 && button("Previous", "up", -1)}
      {rows.length > 0 && button("Next", "down", 1)}
    </span>
  );
}

export function SearchBox({ label, search }: { label: string; search: Search }): JSX.Element {
  const { found, rows } = search;
  const onKeyDown = (event: JSX.TargetedKeyboardEvent<HTMLElement>): void => {
    const next = found && rowAfter(found, rows.current, event.shiftKey ? -1 : 1);
    const actions: Record<string, () => void> = {
      Enter: () => next !== undefined && rows.onSelect(next),
      Escape: () => search.setQuery(""),
      ArrowDown: () =>
        event.currentTarget.closest(".pane")?.querySelector<HTMLElement>(".grid")?.focus(),
    };
    const action = actions[event.key];
    if (action) event.preventDefault();
    action?.();
  };
  return (
    <>
      {found && <Stepper {...rows} rows={found} words={["match", "matches"]} />}
      <input
        type="search"
        placeholder="Search"
        aria-label={label}
        spellcheck={false}
        value={search.query}
        onInput={(event) => search.setQuery(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
    </>
  );
}
