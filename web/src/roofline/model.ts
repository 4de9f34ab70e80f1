// The dots and roofs that a roofline can show, in FLOP/byte and GFLOP/s.
import type { Result } from "../data/report";
import type { Sheet } from "../data/sheet";
import { type Code, range, type Table, total } from "../data/table";
import { fittedName, needsMark } from "../names";

export const levels = ["L1", "L2", "L3", "DRAM"];

export const levelColour = (level: string): string =>
  `var(--series-${[0, 2, 1, 5][levels.indexOf(level)] ?? 7})`;

export interface Spot {
  intensity: number;
  gflops: number;
  time: number;
  table: Table;
  row: number;
}

export interface Dot extends Spot {
  code: Code;
  /** Its row in the sheet. */
  pair: number;
  /** The dot's time, as a fraction of that of the heaviest dot. */
  share: number;
  /** In a comparison, this is where a dot of B lay in A. */
  before?: Spot;
  isOld: boolean;
}

export interface Roof {
  name: string;
  /** A level of memory or a mix of arithmetic, as in src/machine/roofs.hpp. */
  resource: string;
  /** Grows with the width of the vectors, from 0 for scalars. */
  width: number;
  /** Empty for a memory roof. */
  precision: string;
  threads: number;
  value: number;
  isScaled: boolean;
}

function spotOf(table: Table, row: number): Spot | undefined {
  const gflops = table.number("gflops", row);
  if (!gflops) return undefined;
  const intensity = table.number("intensity", row) ?? Infinity;
  return { intensity, gflops, time: table.number("time", row) ?? 0, table, row };
}

/** The heaviest first. A row without a time sample has no rate, and so no dot. */
export function dotsOf(sheet: Sheet, onlySide?: number): Dot[] {
  return range(sheet.size)
    .flatMap((pair): Dot[] => {
      const spots = sheet.onSides(pair, spotOf);
      const [old, spot] = onlySide === undefined ? spots : [undefined, spots[onlySide]];
      const shown = spot ?? old;
      const code = shown?.table.code(shown.row);
      if (!shown || !code) return [];
      const share = Math.max(shown.time, old?.time ?? 0) / sheet.peak("time");
      return [
        {
          ...shown,
          code,
          pair,
          share,
          before: spot && sheet.isComparable("gflops", pair) ? old : undefined,
          isOld: !spot,
        },
      ];
    })
    .sort((x, y) => y.time - x.time);
}

/** Waiting in MPI, or an interpreter, takes time and does a few FLOPs. Its dot matters little. */
export const computes = (sheet: Sheet, { pair }: Dot): boolean =>
  sheet.weight("flop", pair) >= sheet.peak("flop") / 1000;

/** The same rate against the modelled traffic of each further level. */
export const levelSpots = ({
  table,
  row,
}: Pick<Spot, "table" | "row">): { level: string; intensity: number }[] =>
  levels.flatMap((level) => {
    const intensity = table.number(`${level.toLowerCase()}_intensity`, row);
    return intensity ? [{ level, intensity }] : [];
  });

export function roofsOf(result: Result): Roof[] {
  const table = result.data.table("roofs");
  return table.rows().map((row) => ({
    name: table.text("name", row),
    resource: table.text("resource", row),
    width: table.number("width", row) ?? 0,
    precision: table.text("precision", row),
    threads: table.number("threads", row) ?? 1,
    value: table.number("value", row) ?? 0,
    isScaled: table.cell("scaled", row) === true,
  }));
}

/** Picks the main roofs of one precision: scalar adds, and all those of the widest vectors. */
export function isMainRoof(roof: Roof, all: Roof[]): boolean {
  const isWidest = all.every((other) => other.width <= roof.width);
  return !roof.precision || (roof.resource === "add" && roof.width === 0) || isWidest;
}

/** The value of `key` under which the dots spent the most time. */
export function commonest(dots: Dot[], key: string): string | undefined {
  const valueOf = (dot: Dot): string => dot.table.text(key, dot.row);
  const timeOf = (value: string): number =>
    total(dots, (dot) => (valueOf(dot) === value ? dot.time : 0));
  return [...new Set(dots.map(valueOf))].sort((x, y) => timeOf(y) - timeOf(x))[0];
}

export function captionOf(code: Code): string {
  const at = code.kind === "loop" ? (/(:\d+|\+0x[\da-f]+)$/.exec(code.name)?.[0] ?? "") : "";
  const name = code.function.startsWith("[") && at ? code.module : code.function;
  return [
    fittedName(name, 28, needsMark(code)) + at,
    code.via && `via ${code.via}`,
    code.twin && `‹${code.twin}›`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The point at which a dot would meet a roof. */
export interface Ceiling {
  name: string;
  intensity: number;
  gflops: number;
  percent: number;
  isFlat: boolean;
}

/** The lowest roof over the dot, of its own roofs that are among `drawn`. */
export function ceilingOf(dot: Dot, drawn: Roof[], hasLevels: boolean): Ceiling | undefined {
  const { table, row } = dot;
  const level = levelSpots(dot).find(
    (spot) => hasLevels && spot.level === table.text("bound_by", row),
  );
  const candidates = [
    ["bound_by", "bound_gflops", level?.intensity ?? dot.intensity],
    ["roof", "roof_gflops", dot.intensity],
  ] as const;
  for (const [nameKey, valueKey, intensity] of candidates) {
    const gflops = table.number(valueKey, row) ?? 0;
    const liesThere = (roof: Roof): boolean =>
      Math.abs((roof.value * (roof.precision ? 1 : intensity)) / gflops - 1) < 0.005;
    const roof = drawn.find(liesThere);
    if (roof)
      return {
        name: table.text(nameKey, row),
        intensity,
        gflops,
        percent: (100 * dot.gflops) / gflops,
        isFlat: !!roof.precision,
      };
  }
  return undefined;
}
