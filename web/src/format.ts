// Figures as people read them. They follow src/views/units.cpp: three digits are kept,
// and nothing but zero ever prints as zero.
import type { Figure } from "./data/sheet";
import type { Unit } from "./data/table";

export interface Units {
  time: "auto" | "s" | "ms" | "µs";
  counts: "short" | "exact";
}

let preferred: Units = { time: "auto", counts: "short" };

/** All figures follow these units from now on, in cells, charts and tooltips alike. */
export function setUnits(units: Units): void {
  preferred = units;
}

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

export function format(value: number, unit: Unit, units = preferred): string {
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

export function formatFigure({ value, unit, mark, isDifference, isFromZero }: Figure): string {
  if (value === "undefined") return isFromZero ? "from 0" : "";
  if (typeof value !== "number") return value ?? "";
  const sign = isDifference && value > 0 ? "+" : "";
  const prefix = mark === "uncertain" ? "~" : mark === "at-least" ? "≥" : "";
  return `${prefix}${sign}${format(value, unit)}`;
}

export const formatExactly = (value: number, unit: Unit): string =>
  format(value, unit, { ...preferred, counts: "exact" });

export const shareOf = (part: number, whole: number): string =>
  percent(whole ? 100 * (part / whole) : 0);

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${exact(count)} ${count === 1 ? one : many}`;
