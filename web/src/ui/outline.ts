// Which rows of a sheet a grid lists, and in which order.
import { useMemo } from "preact/hooks";

import type { Operation, Sheet } from "../data/sheet";
import { range } from "../data/table";
import { useChosen, useKept } from "../kept";
import { useApp } from "../state";

export interface Sort {
  /** Empty for the rows' names. */
  key: string;
  isAscending?: boolean;
  /** Sorts by the greater of the two sides, since the smallest rows have the largest ratios. */
  byWeight?: boolean;
}

export interface Line {
  row: number;
  depth: number;
}

export type Order = (x: number, y: number) => number;

/** Whether the column holds words, which are first sorted from A to Z. */
export const isTextual = (sheet: Sheet, key: string): boolean =>
  !key ||
  (sheet.column(key)?.unit === "none" &&
    range(sheet.size).some((row) => typeof sheet.cell(key, row) === "string"));

function orderOf(sheet: Sheet, sort: Sort, operation: Operation): Order {
  const sign = sort.isAscending ? 1 : -1;
  if (isTextual(sheet, sort.key)) {
    const collator = new Intl.Collator("en", { numeric: true });
    const name = (row: number): string =>
      [
        sheet.code(row)?.function,
        sheet.text("name", row) || sheet.code(row)?.name,
        sheet.text("position", row),
      ].join(" ");
    const texts: string[] = [];
    const text = (row: number): string =>
      (texts[row] ??= sort.key ? sheet.text(sort.key, row) : name(row));
    const direction = sort.byWeight ? 1 : sign;
    return (x, y) =>
      Number(!text(x)) - Number(!text(y)) ||
      direction * collator.compare(text(x), text(y)) ||
      x - y;
  }
  const cached = (valueOf: (row: number) => number): ((row: number) => number) => {
    const values = new Float64Array(sheet.size).fill(NaN);
    return (row) => (Number.isNaN(values[row]) ? (values[row] = valueOf(row)) : (values[row] ?? 0));
  };
  const value = cached((row) => {
    if (!sheet.code(row) && sheet.cell("folded", row)) return sign * Infinity;
    const position = sort.byWeight ? sheet.cell("position", row) : null;
    if (typeof position === "number") return -position; // processes stay in their order
    if (sort.byWeight) return sheet.weight(sort.key, row);
    const isMeasure = sheet.column(sort.key)?.unit !== "none";
    const figure = isMeasure
      ? sheet.figure(sort.key, row, operation).value
      : sheet.cell(sort.key, row);
    return typeof figure === "number" ? figure : sign * Infinity;
  });
  // Most rows have no time sample, and instructions are the next best thing.
  const tieKey =
    sheet.column(sort.key)?.extent === "self" ? "self_instructions" : "total_instructions";
  const tie = cached((row) => sheet.weight(tieKey, row));
  return (x, y) => sign * (value(x) - value(y)) || tie(y) - tie(x) || x - y;
}

/** The order that the user has chosen for a grid, or else that of the weights of `sortKey`. */
export function useOrder(
  name: string,
  sheet: Sheet,
  sortKey: string,
): { sort: Sort; order: Order; setSort: (sort: Sort) => void } {
  const { operation } = useApp();
  const [chosen, choose] = useChosen(`${name}.sort`);
  const sorting = useMemo(() => {
    const [, key = "", direction] = /^(.*)\.(up|down)$/.exec(chosen ?? "") ?? [];
    const sort: Sort =
      direction && (!key || sheet.column(key))
        ? { key, isAscending: direction === "up" }
        : { key: sortKey, byWeight: true };
    return { sort, order: orderOf(sheet, sort, operation) };
  }, [sheet, chosen, sortKey, operation]);
  return {
    ...sorting,
    setSort: (sort) => choose(`${sort.key}.${sort.isAscending ? "up" : "down"}`),
  };
}

/**
 * The rows whose name, function, file, module or cells of `keys` hold every word of `query`. In a
 * call tree, only the names count if any of those match.
 */
export function matches(sheet: Sheet, query: string, keys: string[]): number[] | undefined {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return undefined;
  const search = (isByName: boolean): number[] => {
    const holdsWords = (row: number): boolean => {
      const texts = sheet.onSides(row, (table, own) => {
        const code = table.code(own);
        const others = [code?.function, code?.module, code?.file];
        return [
          code?.name,
          ...(isByName ? [] : others),
          ...keys.map((key) => table.text(key, own)),
        ];
      });
      const text = texts.flat().join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    };
    if (!sheet.isCallTree) return sheet.children(-1).filter(holdsWords);
    const verdicts = new Map<unknown, boolean>();
    return range(sheet.size).filter((row) => {
      const code = sheet.code(row);
      if (!verdicts.has(code)) verdicts.set(code, holdsWords(row));
      return verdicts.get(code);
    });
  };
  const named = sheet.isCallTree ? search(true) : [];
  return named.length > 0 ? named : search(false);
}

export function ancestorsOf(sheet: Sheet, rows: Iterable<number>): Set<number> {
  const found = new Set<number>();
  for (const row of rows) {
    for (const above of sheet.ancestors(row)) {
      if (found.has(above)) break;
      found.add(above);
    }
  }
  return found;
}

function subTree(sheet: Sheet, top: number): number[] {
  const rows = [top];
  for (const row of rows) for (const child of sheet.children(row)) rows.push(child);
  return rows;
}

export interface OpenRows {
  open: Set<number>;
  /** Opens or closes rows, and with `isDeep` all beneath them. */
  setOpen: (rows: Iterable<number>, isOpen: boolean, isDeep?: boolean) => void;
}

/**
 * The open rows of a tree: `first`, as the user has changed them. The URL holds those changes, such
 * as "12.-7.*40" for row 12 opened, row 7 closed, and row 40 opened with all beneath it.
 */
export function useOpenRows(
  name: string,
  basis: string,
  sheet: Sheet,
  first: Set<number>,
): OpenRows {
  const [text, setText] = useKept(name, basis);
  const changes = text?.split(".") ?? [];
  const rowOf = (change: string): number => Number(change.replace(/\D/g, ""));
  const open = useMemo(() => {
    const rows = new Set(first);
    for (const change of changes) {
      for (const row of change.includes("*") ? subTree(sheet, rowOf(change)) : [rowOf(change)]) {
        if (change.startsWith("-")) rows.delete(row);
        else rows.add(row);
      }
    }
    return rows;
  }, [sheet, first, text]);
  const setOpen: OpenRows["setOpen"] = (rows, isOpen, isDeep = false) => {
    const changed = new Set([...rows].filter((row) => isDeep || open.has(row) !== isOpen));
    const isOutdated = (change: string): boolean =>
      isDeep
        ? [rowOf(change), ...sheet.ancestors(rowOf(change))].some((row) => changed.has(row))
        : changed.has(rowOf(change)) && !change.includes("*");
    const added = [...changed].map((row) => `${isOpen ? "" : "-"}${isDeep ? "*" : ""}${row}`);
    setText([...changes.filter((change) => !isOutdated(change)), ...added].join("."));
  };
  return { open, setOpen };
}

/** The roots that `keep` allows, and the rows beneath those that are open. */
export function outline(
  sheet: Sheet,
  order: Order,
  open: Set<number>,
  keep: (root: number) => boolean,
): Line[] {
  const lines: Line[] = [];
  const waiting: Line[] = [];
  const add = (rows: number[], depth: number): void => {
    for (const row of [...rows].sort(order).reverse()) waiting.push({ row, depth });
  };
  add(sheet.children(-1).filter(keep), 0);
  for (let line = waiting.pop(); line; line = waiting.pop()) {
    lines.push(line);
    if (open.has(line.row)) add(sheet.children(line.row), line.depth + 1);
  }
  return lines;
}
