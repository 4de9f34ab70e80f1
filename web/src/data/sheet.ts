// The rows of one table, or of A's and B's side by side, with an operation applied to each figure.
// It follows src/views/pairing.cpp and compared_column.cpp, and the tests hold it equal to them.
import { type Cell, type Code, groupBy, overheadName, range, type Table, type Unit } from "./table";

export const operations = ["B/A", "A/B", "B-A", "A-B", "A", "B"] as const;
export type Operation = (typeof operations)[number];

export interface Figure {
  value: number | "A missing" | "B missing" | "undefined" | null;
  unit: Unit;
  isDifference?: boolean;
  mark?: "uncertain" | "better" | "worse";
}

const noiseDeviations = 2;
const notablePercent = 2;
const absent = -1;

export function jointName(names: (string | undefined)[]): string {
  const [a, b] = names;
  if (names.length < 2 || a === b) return a ?? "";
  return `${a ?? "A unmapped"}; ${b ?? "B unmapped"}`;
}

/** For each row, a key that its partner has too, given that their parents are partners. */
function identities(table: Table): string[] {
  const keys = table
    .rows()
    .map((row) => `${table.code(row)?.subject ?? ""} ${table.text("position", row)}`);
  const order = ["order", "call_line", "-total_time", "-total_flop", "-total_instructions"].map(
    (key) => (row: number) =>
      key.startsWith("-") ? -(table.number(key.slice(1), row) ?? 0) : (table.number(key, row) ?? 0),
  );
  const kin = groupBy(table.rows(), (row) => `${table.text("parent", row)} ${keys[row] ?? ""}`);
  for (const rows of kin.values()) {
    rows.sort((x, y) => order.reduce((sign, of) => sign || of(x) - of(y), 0));
    rows.forEach((row, ordinal) => (keys[row] += ` ${ordinal}`));
  }
  return keys;
}

export class Sheet {
  readonly isTree: boolean;
  /** Of each row; -1 for a root. Parents come first. */
  readonly parents: number[];
  private readonly rows: number[][];
  private childLists?: Map<number, number[]>;
  private bySubject?: Map<string | undefined, number[]>;
  private readonly peaks = new Map<string, number>();

  constructor(readonly sides: Table[]) {
    const [a, b] = sides as [Table, Table?];
    this.isTree = a.columns.has("parent");
    this.rows = [range(a.size)];
    this.parents = a.rows().map((row) => a.number("parent", row) ?? absent);
    if (b) this.pairWith(a, b);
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

  /** B's, or else A's. */
  cell(key: string, row: number): Cell {
    const [a, b] = this.onSides(row, (table, own) => table.cell(key, own));
    return b === undefined ? (a ?? null) : b;
  }

  text(key: string, row: number): string {
    const [a, b] = this.onSides(row, (table, own) => table.text(key, own));
    return b ?? a ?? "";
  }

  code(row: number): Code | undefined {
    const [a, b] = this.onSides(row, (table, own) => table.code(own));
    return b ?? a;
  }

  number(key: string, row: number, side: number): number | null {
    const own = this.rowOn(side, row);
    return own === undefined ? null : (this.sides[side]?.number(key, own) ?? null);
  }

  /** The greater of the two sides. */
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
        if (weight > peak && this.code(row)?.name !== overheadName) peak = weight;
      }
      this.peaks.set(key, peak);
    }
    return peak;
  }

  /** Of -1, the roots. */
  children(row: number): number[] {
    this.childLists ??= groupBy(range(this.size), (child) => this.parents[child] ?? absent);
    return this.childLists.get(row) ?? [];
  }

  /** From the parent outwards. */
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
    const missing = (side: number): Figure => ({ unit, value: side ? "B missing" : "A missing" });
    const lacking = sides.find((side) => this.rowOn(side, row) === undefined);
    if (lacking !== undefined) return missing(lacking);

    const left = this.number(key, row, sides[0]);
    if (first === second) {
      const isRough = left !== null && column?.uncertain?.(this.rowOn(sides[0], row) ?? 0);
      return { unit, value: left, mark: isRough ? "uncertain" : undefined };
    }
    const right = this.number(key, row, sides[1]);
    if (left === null && right === null) return { unit, value: null };
    if (left === null || right === null) return missing(sides[left === null ? 0 : 1]);
    const mark = this.change(key, row);
    if (operation[1] === "-") return { unit, value: left - right, isDifference: true, mark };
    return { unit: "ratio", value: right === 0 ? "undefined" : left / right, mark };
  }

  /** How B differs from A, if by enough to tell. */
  change(key: string, row: number): Figure["mark"] {
    const [a, b] = [this.number(key, row, 0), this.number(key, row, 1)];
    const column = this.sides[0]?.columns.get(key);
    if (a === null || b === null || (a === 0 && b === 0)) return undefined;
    if (column?.samples) {
      const [m, n] = this.onSides(row, (table, own) => table.columns.get(key)?.samples?.(own));
      const variance = a ** 2 / Math.max(m ?? 0, 1) + b ** 2 / Math.max(n ?? 0, 1);
      if (Math.abs(b - a) <= noiseDeviations * Math.sqrt(variance)) return "uncertain";
    }
    const percent = (100 * (column?.moreIsBetter ? a - b : b - a)) / a;
    if (Math.abs(percent) < notablePercent) return undefined;
    return percent > 0 ? "worse" : "better";
  }

  private pairWith(a: Table, b: Table): void {
    const known = new Map(
      identities(a).map((key, row) => [`${this.parents[row] ?? absent} ${key}`, row]),
    );
    const rowsOfB = this.parents.map(() => absent);
    const pairOf: number[] = [];
    identities(b).forEach((key, own) => {
      const parent = pairOf[b.number("parent", own) ?? absent] ?? absent;
      const row = known.get(`${parent} ${key}`) ?? this.parents.push(parent) - 1;
      rowsOfB[row] = own;
      pairOf[own] = row;
    });
    this.rows.push(rowsOfB);
  }
}
