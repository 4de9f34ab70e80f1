// A table of the C++ views, and ways to choose and add up its rows. Nothing is copied: a derived
// table reads the cells of the one that it came from.

export type Unit = "none" | "count" | "bytes" | "seconds" | "number" | "percent" | "ratio";

/** Null is a value that was not measured, or does not apply. */
export type Cell = null | boolean | number | string | string[] | Table;

/** What the C++ views say of a column. src/views/model/metrics.hpp is the source of most of it. */
export interface Traits {
  unit: Unit;
  title?: string;
  extent?: "self" | "total";
  moreIsBetter?: boolean;
  hasBar?: boolean;
  /** The figure of several rows together is their sum. */
  addsUp?: boolean;
  /** The column has no cells of its own, and is the first of these columns over the second. */
  quotient?: [dividend: string, divisor: string];
}

export interface Column extends Traits {
  cell: (row: number) => Cell;
  uncertain?: (row: number) => boolean;
}

/** A function, a loop, or a group that stands for several functions. */
export interface Code {
  /** The same for partners in a comparison. For a code of A, it is the `id`. */
  subject: string;
  id: string;
  index: number;
  kind: string;
  /** As in src/profile/profile.hpp. The row of the time that Eaves itself spent is "overhead". */
  functionKind: string;
  isPython: boolean;
  name: string;
  function: string;
  file: string;
  line: number;
  /** Of a loop that was inlined in several places, the line of this one, and else 0. */
  via: number;
  /** What tells it from other codes that have the same name, if there are any. */
  twin: string;
  module: string;
  group: string;
}

export const range = (size: number): number[] => Array.from({ length: size }, (_, index) => index);

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export const total = <T>(items: readonly T[], valueOf: (item: T) => number | null): number =>
  items.reduce((sum, item) => sum + (valueOf(item) ?? 0), 0);

export class Table {
  static readonly empty = new Table(0, new Map());

  constructor(
    readonly size: number,
    readonly columns: ReadonlyMap<string, Column>,
    readonly code: (row: number) => Code | undefined = () => undefined,
  ) {}

  cell(key: string, row = 0): Cell {
    const column = this.columns.get(key);
    if (!column?.quotient) return column?.cell(row) ?? null;
    const dividend = this.number(column.quotient[0], row);
    const divisor = this.number(column.quotient[1], row);
    return dividend !== null && divisor ? dividend / divisor : null;
  }

  number(key: string, row = 0): number | null {
    const cell = this.cell(key, row);
    return typeof cell === "number" ? cell : null;
  }

  text(key: string, row = 0): string {
    const cell = this.cell(key, row);
    return typeof cell === "string" || typeof cell === "number" ? String(cell) : "";
  }

  list(key: string, row = 0): string[] {
    const cell = this.cell(key, row);
    return Array.isArray(cell) ? cell : [];
  }

  table(key: string, row = 0): Table {
    const cell = this.cell(key, row);
    return cell instanceof Table ? cell : Table.empty;
  }

  rows(): number[] {
    return range(this.size);
  }

  with(key: string, cell: Column["cell"]): Table {
    const columns = new Map(this.columns).set(key, { unit: "none", cell });
    return new Table(this.size, columns, this.code);
  }

  withCodes(code: Table["code"]): Table {
    return new Table(this.size, this.columns, code);
  }

  where(keep: (row: number) => boolean): Table {
    const rows = this.rows().filter(keep);
    return Table.gather(rows.length, [this], (row) => [this, rows[row] ?? 0]);
  }

  followedBy(other: Table): Table {
    return Table.gather(this.size + other.size, [this, other], (row) =>
      row < this.size ? [this, row] : [other, row - this.size],
    );
  }

  /**
   * One row for each list of rows, with the sums of what adds up and otherwise the first row's cell.
   * Self columns add the rows of `selfLists`. A rate is kept only for a row that stays alone.
   */
  summed(lists: number[][], selfLists = lists): Table {
    const first = (row: number): number => lists[row]?.[0] ?? 0;
    const columns = new Map<string, Column>();
    for (const [key, column] of this.columns) {
      const { unit, uncertain } = column;
      const allParts = column.extent === "self" ? selfLists : lists;
      const parts = (row: number): number[] => allParts[row] ?? [];
      const cell = (row: number): Cell => {
        if (unit === "none") return column.cell(first(row));
        if (!column.addsUp) return parts(row).length === 1 ? column.cell(first(row)) : null;
        const isKnown = lists[row]?.some((part) => column.cell(part) !== null);
        return isKnown ? total(parts(row), (part) => this.number(key, part)) : null;
      };
      columns.set(key, {
        ...column,
        cell,
        uncertain: uncertain && ((row) => uncertain(first(row))),
      });
    }
    return new Table(lists.length, columns, (row) => this.code(first(row)));
  }

  private static gather(size: number, from: Table[], at: (row: number) => [Table, number]): Table {
    const columns = new Map<string, Column>();
    for (const [key, column] of from.flatMap((table) => [...table.columns])) {
      const read =
        <T>(get: (source: Column | undefined, row: number) => T) =>
        (row: number): T => {
          const [table, index] = at(row);
          return get(table.columns.get(key), index);
        };
      columns.set(key, {
        ...column,
        cell: read((source, row) => source?.cell(row) ?? null),
        uncertain: column.uncertain && read((source, row) => source?.uncertain?.(row) ?? false),
      });
    }
    return new Table(size, columns, (row) => {
      const [table, index] = at(row);
      return table.code(index);
    });
  }
}
