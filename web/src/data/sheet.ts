// The rows of one table, or of A's and B's side by side, with an operation applied to each figure.
// Which rows are partners, and which changes are noise, comes with the tables: see
// src/views/page/pairs.hpp.
import { type Cell, type Code, type Column, groupBy, range, type Table, type Unit } from "./table";

export const operations = ["B/A", "A/B", "B-A", "A-B", "A", "B"] as const;
export type Operation = (typeof operations)[number];

export interface Figure {
  value: number | "A missing" | "B missing" | "undefined" | "not comparable" | null;
  unit: Unit;
  isDifference?: boolean;
  /** Of a ratio that is undefined, whether its dividend is more than zero. */
  isFromZero?: boolean;
  mark?: "uncertain" | "at-least" | "better" | "worse";
}

const absent = -1;

export const letterOf = (side: number): "A" | "B" => (side ? "B" : "A");

export function jointName(names: (string | undefined)[]): string {
  const [a, b] = names;
  if (names.length < 2 || a === b) return a ?? "";
  return `${a ?? "A unmapped"}; ${b ?? "B unmapped"}`;
}

export interface SheetOptions {
  /** The side that describes a row which both have. */
  describingSide?: () => number;
  /** Without fitting groupings, no row has a partner. */
  groupingsFit?: boolean;
  /** Where the tables do not say which changes are noise, no change is marked. */
  knowsNoise?: boolean;
  /** A smaller change is not marked as better or worse. */
  notablePercent?: number;
}

export class Sheet {
  readonly isTree: boolean;
  /** Its rows are calling contexts. */
  readonly isCallTree: boolean;
  /** The parent of each row, or -1 for a root. Parents come first. */
  readonly parents: number[];
  private readonly rows: number[][];
  private childLists?: Map<number, number[]>;
  private bySubject?: Map<string | undefined, number[]>;
  private readonly peaks = new Map<string, number>();

  constructor(
    readonly sides: Table[],
    readonly options: SheetOptions = {},
  ) {
    const [a, b] = sides as [Table, Table?];
    this.isTree = sides.some((table) => table.columns.has("parent"));
    this.isCallTree = this.isTree && a.columns.has("call_line");
    this.rows = [range(a.size)];
    this.parents = a.rows().map((row) => a.number("parent", row) ?? absent);
    if (b) this.putBeside(a, b);
  }

  get size(): number {
    return this.parents.length;
  }

  /** The row of that side's table, if it has one. */
  rowOn(side: number, row: number): number | undefined {
    const own = this.rows[side]?.[row] ?? absent;
    return own === absent ? undefined : own;
  }

  /** What `read` finds on each side that has the row. */
  onSides<T>(row: number, read: (table: Table, row: number) => T): (T | undefined)[] {
    return this.sides.map((table, side) => {
      const own = this.rowOn(side, row);
      return own === undefined ? undefined : read(table, own);
    });
  }

  /** The side that describes the row: B, or under the operation A, A; or else the one that has it. */
  sideOf(row: number): number {
    const wanted = this.options.describingSide?.() ?? 0;
    return this.rowOn(wanted, row) === undefined ? 1 - wanted : wanted;
  }

  column(key: string): Column | undefined {
    return this.sides[0]?.columns.get(key) ?? this.sides[1]?.columns.get(key);
  }

  cell(key: string, row: number): Cell {
    return this.onSides(row, (table, own) => table.cell(key, own))[this.sideOf(row)] ?? null;
  }

  text(key: string, row: number): string {
    return this.onSides(row, (table, own) => table.text(key, own))[this.sideOf(row)] ?? "";
  }

  code(row: number): Code | undefined {
    return this.onSides(row, (table, own) => table.code(own))[this.sideOf(row)];
  }

  number(key: string, row: number, side: number): number | null {
    const own = this.rowOn(side, row);
    return own === undefined ? null : (this.sides[side]?.number(key, own) ?? null);
  }

  /** A row's weight is the greater of its values on the two sides. */
  weight(key: string, row: number): number {
    return Math.max(this.number(key, row, 0) ?? 0, this.number(key, row, 1) ?? 0);
  }

  /** The greatest weight of any row of the program. */
  peak(key: string): number {
    let peak = this.peaks.get(key);
    if (peak === undefined) {
      peak = 0;
      for (let row = 0; row < this.size; ++row) {
        const weight = this.weight(key, row);
        if (weight > peak && this.code(row)?.functionKind !== "overhead") peak = weight;
      }
      this.peaks.set(key, peak);
    }
    return peak;
  }

  /** The children of -1 are the roots. */
  children(row: number): number[] {
    this.childLists ??= groupBy(range(this.size), (child) => this.parents[child] ?? absent);
    return this.childLists.get(row) ?? [];
  }

  /** Yields the row's parent first, and its root last. */
  *ancestors(row: number): Generator<number> {
    for (let at = this.parents[row] ?? absent; at !== absent; at = this.parents[at] ?? absent) {
      yield at;
    }
  }

  rowsOf(subject: string | undefined): number[] {
    if (!subject) return [];
    this.bySubject ??= groupBy(range(this.size), (row) => this.code(row)?.subject);
    return this.bySubject.get(subject) ?? [];
  }

  figure(key: string, row: number, operation: Operation): Figure {
    const [first, second] =
      operation.length === 1 ? [operation, operation] : [operation[0], operation[2]];
    const sides = [first, second].map((letter) => (letter === "A" ? 0 : 1)) as [number, number];
    const column = this.sides[sides[0]]?.columns.get(key) ?? this.sides[sides[1]]?.columns.get(key);
    const unit = column?.unit ?? "none";
    const missing = (side: number): Figure => ({ unit, value: `${letterOf(side)} missing` });
    const lacking = sides.find((side) => this.rowOn(side, row) === undefined);
    if (lacking !== undefined) return missing(lacking);

    const left = this.number(key, row, sides[0]);
    if (first === second) {
      const isRough = left !== null && column?.uncertain?.(this.rowOn(sides[0], row) ?? 0);
      // A figure that adds up is marked only where it is a lower bound.
      const mark = column?.addsUp ? "at-least" : "uncertain";
      return { unit, value: left, mark: isRough ? mark : undefined };
    }
    const right = this.number(key, row, sides[1]);
    if (left === null && right === null) return { unit, value: null };
    if (left === null || right === null) return missing(sides[left === null ? 0 : 1]);
    if (!this.isComparable(key, row)) return { unit, value: "not comparable" };
    const mark = this.change(key, row);
    if (operation[1] === "-") return { unit, value: left - right, isDifference: true, mark };
    return right === 0
      ? { unit: "ratio", value: "undefined", isFromZero: left !== 0 }
      : { unit: "ratio", value: left / right, mark };
  }

  /** Whether the figure is of the same part of the source on both sides. */
  isComparable(key: string, row: number): boolean {
    return !this.isListed("keys_not_comparable", key, row);
  }

  /** How B differs from A, if by enough to tell. */
  change(key: string, row: number): Figure["mark"] {
    const [a, b] = [this.number(key, row, 0), this.number(key, row, 1)];
    if (a === null || b === null || this.options.knowsNoise === false) return undefined;
    if (this.isListed("keys_within_noise", key, row)) return "uncertain";
    const percent = (100 * (this.column(key)?.moreIsBetter ? a - b : b - a)) / a;
    if (
      a === b ||
      Math.abs(percent) < (this.options.notablePercent ?? 0) ||
      !this.isComparable(key, row)
    )
      return undefined;
    return percent > 0 ? "worse" : "better";
  }

  private isListed(list: string, key: string, row: number): boolean {
    const own = this.rowOn(1, row);
    return own !== undefined && !!this.sides[1]?.list(list, own).includes(key);
  }

  /** Rows with the same `pair` under the same parent share a row of the sheet. */
  private putBeside(a: Table, b: Table): void {
    const keyOf = (table: Table, own: number, parent?: number): string =>
      `${parent ?? absent} ${table.text("pair", own)}`;
    const hasPairs = this.options.groupingsFit !== false && a.columns.has("pair");
    const free = groupBy(hasPairs ? a.rows() : [], (row) => keyOf(a, row, this.parents[row]));
    const rowsOfB = this.parents.map(() => absent);
    const placeOf: number[] = [];
    for (let own = 0; own < b.size; ++own) {
      const parent = placeOf[b.number("parent", own) ?? absent] ?? absent;
      const row = free.get(keyOf(b, own, parent))?.shift() ?? this.parents.push(parent) - 1;
      rowsOfB[row] = own;
      placeOf[own] = row;
    }
    this.rows.push(rowsOfB);
  }
}
