// Which rows of a sheet a grid lists, and in which order.
import type { Operation, Sheet } from "../data/sheet";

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

export function orderOf(sheet: Sheet, sort: Sort, operation: Operation): Order {
  const sign = sort.isAscending ? 1 : -1;
  if (!sort.key) {
    const collator = new Intl.Collator("en", { numeric: true });
    const name = (row: number): string =>
      `${sheet.code(row)?.function ?? ""} ${sheet.text("position", row)}`;
    return (x, y) => sign * collator.compare(name(x), name(y));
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
    const figure = sheet.figure(sort.key, row, operation).value;
    return typeof figure === "number" ? figure : sign * Infinity;
  });
  // Most rows have no time sample, and instructions are the next best thing.
  const tieKey =
    sheet.column(sort.key)?.extent === "self" ? "self_instructions" : "total_instructions";
  const tie = cached((row) => sheet.weight(tieKey, row));
  return (x, y) => sign * (value(x) - value(y)) || tie(y) - tie(x) || x - y;
}

/** The rows whose name, function, file or module holds every word of `query`. */
export function matches(sheet: Sheet, query: string): Set<number> | undefined {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return undefined;
  const verdicts = new Map<unknown, boolean>();
  const found = new Set<number>();
  for (let row = 0; row < sheet.size; ++row) {
    const code = sheet.code(row);
    if (!verdicts.has(code)) {
      const texts = sheet.onSides(row, (table, own) => {
        const side = table.code(own);
        return side && `${side.name} ${side.function} ${side.module} ${side.file}`;
      });
      const text = texts.join(" ").toLowerCase();
      verdicts.set(
        code,
        words.every((word) => text.includes(word)),
      );
    }
    if (verdicts.get(code)) found.add(row);
  }
  return found;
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

export function subTree(sheet: Sheet, top: number): number[] {
  const rows = [top];
  for (const row of rows) for (const child of sheet.children(row)) rows.push(child);
  return rows;
}

/** With `found`, only those rows, what leads to them and what lies beneath them. */
export function outline(
  sheet: Sheet,
  order: Order,
  open: Set<number>,
  found?: Set<number>,
): Line[] {
  const leading = found && ancestorsOf(sheet, found);
  const lines: Line[] = [];
  const waiting: (Line & { isFree: boolean })[] = [];
  const addChildren = (parent: number, depth: number, isFree: boolean): void => {
    const rows = sheet
      .children(parent)
      .filter((row) => isFree || found?.has(row) || leading?.has(row));
    for (const row of rows.sort(order).reverse()) {
      waiting.push({ row, depth, isFree: isFree || !!found?.has(row) });
    }
  };
  addChildren(-1, 0, !found);
  for (let line = waiting.pop(); line; line = waiting.pop()) {
    lines.push(line);
    if (open.has(line.row)) addChildren(line.row, line.depth + 1, line.isFree);
  }
  return lines;
}
