// Figures and names as people read them. Figures follow src/views/units.cpp: three digits are kept,
// and nothing but zero ever prints as zero.
import type { Figure } from "./data/sheet";
import type { Code, Unit } from "./data/table";

export interface Units {
  time: "auto" | "s" | "ms" | "µs";
  counts: "short" | "exact";
}

const automatic: Units = { time: "auto", counts: "short" };
const nextThousand = 999.5; // the least value that three digits round up to 1,000
const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** Beyond 2^53, the last digits of a count did not survive the way into JavaScript. */
export const exact = (count: number): string =>
  count <= Number.MAX_SAFE_INTEGER ? grouped.format(count) : count.toExponential(14);

function threeDigits(value: number): string {
  if (value === 0) return "0";
  if (value < 1e-4) return value.toExponential(1);
  return value >= nextThousand ? exact(value) : value.toPrecision(3);
}

function scaled(value: number, units: string[]): string {
  let step = 0;
  for (; value >= nextThousand && step + 1 < units.length; ++step) value /= 1000;
  return `${threeDigits(value)} ${units[step] ?? ""}`;
}

function percent(value: number): string {
  if (value === 0 || value === 100) return `${value}%`;
  if (value > 99.9 && value < 100) return "99.9%";
  return `${value >= 0.1 ? value.toFixed(1) : Number(value.toPrecision(1))}%`;
}

export function format(value: number, unit: Unit, units = automatic): string {
  if (value < 0) return `−${format(-value, unit, units)}`;
  const plain = (): string => (Number.isInteger(value) ? exact(value) : threeDigits(value));
  const isShort = units.counts === "short";
  switch (unit) {
    case "none":
      return String(value);
    case "count":
      return isShort && value >= 1e5 ? scaled(value / 1e3, [..."kMGTPE"]) : plain();
    case "bytes":
      if (!isShort || value < nextThousand) return `${plain()} B`;
      return scaled(value / 1e3, ["kB", "MB", "GB", "TB", "PB", "EB"]);
    case "seconds":
      if (units.time === "auto")
        return value ? scaled(value * 1e9, ["ns", "µs", "ms", "s"]) : "0 s";
      return scaled(value * { s: 1, ms: 1e3, µs: 1e6 }[units.time], [units.time]);
    case "number":
      return threeDigits(value);
    case "percent":
      return percent(value);
    case "ratio":
      return `${threeDigits(value)}×`;
  }
}

export function formatFigure({ value, unit, mark, isDifference }: Figure, units?: Units): string {
  if (typeof value !== "number") return value ?? "";
  const sign = isDifference && value > 0 ? "+" : "";
  const prefix = mark === "uncertain" ? "~" : mark === "at-least" ? "≥" : "";
  return `${prefix}${sign}${format(value, unit, units)}`;
}

export const shareOf = (part: number, whole: number): string =>
  percent(whole ? 100 * (part / whole) : 0);

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${exact(count)} ${count === 1 ? one : many}`;

export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** Without the module, where a loop has an offset for a name. */
export const loopName = ({ name, module }: Code): string => name.replace(`${module}+0x`, "+0x");

export const place = (file: string, line: number | string | null): string =>
  file && line ? `${baseName(file)}:${line}` : "";

/** The pieces of a C++ name, each with the number of brackets around it. */
function nesting(name: string): [piece: string, depth: number][] {
  let depth = 0;
  const pieces = name.match(/operator\s*(?:<=>|<<=?|>>=?|<=?|>=?|->\*?|\(\))|->|::|[^]/g) ?? [];
  return pieces.map((piece) => {
    if (piece === ">" || piece === ")") depth = Math.max(0, depth - 1);
    return [piece, piece === "<" || piece === "(" ? depth++ : depth];
  });
}

/**
 * A name as its scopes and the rest. Template arguments and parameters give way, the innermost
 * first, until it has at most `length` characters.
 */
export function shortName(name: string, length: number): [scope: string, base: string] {
  let pieces = nesting(name);
  const text = (part: typeof pieces): string => part.map(([piece]) => piece).join("");
  const deepest = pieces.reduce((most, [, depth]) => Math.max(most, depth), 0);
  for (let limit = Math.min(deepest, 4); limit > 0 && text(pieces).length > length; --limit) {
    pieces = pieces.flatMap((piece, at, all): typeof pieces => {
      if (piece[1] < limit) return [piece];
      return (all[at - 1]?.[1] ?? 0) < limit ? [["…", limit]] : [];
    });
  }
  const end = pieces.map(([piece, depth]) => piece === "::" && depth === 0).lastIndexOf(true) + 1;
  return [text(pieces.slice(0, end)), text(pieces.slice(end))];
}

/** As shortName(), and then without outer scopes. */
export function scopedName(name: string, length: number): [scope: string, base: string] {
  const [scope, base] = shortName(name, length);
  const scopes = scope.split(/(?<=::)/);
  const room = Math.floor(length) - base.length;
  while (scopes.length > 1 && scopes.join("").length > room) scopes.shift();
  const kept = scopes.join("");
  // The start of a class's name says more than a method's name alone.
  if (kept.length > room) return [room >= 8 ? `${kept.slice(0, room - 3)}…::` : "", base];
  return [kept, base];
}

/** As scopedName(), and then without its end. */
export function fittedName(name: string, length: number): string {
  const [scope, base] = scopedName(name, length);
  return scope + (base.length > length ? `${base.slice(0, length - 1)}…` : base);
}
