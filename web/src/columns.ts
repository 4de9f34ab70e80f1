// How the keys of the views appear as columns.
import type { ComponentChildren } from "preact";

import type { Sheet } from "./data/sheet";

export interface ColumnSpec {
  key: string;
  title: string;
  hasBar?: boolean;
  width?: number;
  /** For a column that is no figure. It is aligned left. */
  draw?: (row: number) => ComponentChildren;
  /** Where room is short, the lowest go first. */
  priority: number;
}

const titles: Record<string, string> = {
  self_time: "Self time",
  total_time: "Total time",
  wait_time: "Waiting",
  calls: "Calls",
  self_time_per_call: "Self per call",
  iterations: "Iterations",
  mean_trip_count: "Trip count",
  self_flop: "Self FLOP",
  total_flop: "Total FLOP",
  self_bytes: "Self bytes",
  total_bytes: "Total bytes",
  self_instructions: "Self instr.",
  total_instructions: "Total instr.",
  intensity: "FLOP/byte",
  gflops: "GFLOP/s",
  mpi_bytes: "MPI bytes",
  time: "Time",
  flop: "FLOP",
  bytes: "Bytes",
  percent_of_roof: "Of roof",
  min_time: "Minimum",
  mean_time: "Mean",
  max_time: "Maximum",
  imbalance: "Imbalance",
  footprint: "Footprint",
  percent_line_used: "Line used",
  mean_trips: "Trip count",
  l2_bytes: "L2 bytes",
  l3_bytes: "L3 bytes",
  dram_bytes: "DRAM bytes",
};

/** What the settings offer, from left to right. */
export const choosableKeys = Object.keys(titles).slice(0, Object.keys(titles).indexOf("time"));

export const titleOf = (key: string): string => titles[key] ?? key;

export const column = (key: string, priority: number): ColumnSpec => ({
  key,
  title: titleOf(key),
  hasBar: /^(self_|total_)?(time|flop|bytes)$/.test(key),
  priority,
});

/** The most important first. */
export const defaultKeys = {
  surveyColumns: [
    "self_time",
    "total_time",
    "self_flop",
    "total_flop",
    "gflops",
    "calls",
    "intensity",
    "self_bytes",
    "total_bytes",
  ],
  profileColumns: [
    "self_time",
    "total_time",
    "calls",
    "self_time_per_call",
    "self_flop",
    "total_flop",
    "self_bytes",
    "wait_time",
    "mpi_bytes",
    "total_bytes",
  ],
};
export type ColumnChoice = keyof typeof defaultKeys;

/** What the user chose is always shown, and a default only where it has values and fits. */
export function columnsFor(sheet: Sheet, choice: ColumnChoice, chosen?: string): ColumnSpec[] {
  const keys = chosen?.split(",") ?? defaultKeys[choice];
  const isWorthIt = (key: string): boolean =>
    !!chosen || key === "self_time" || sheet.peak(key) > 0;
  return choosableKeys
    .filter((key) => keys.includes(key) && sheet.sides[0]?.columns.has(key) && isWorthIt(key))
    .map((key) => column(key, chosen ? Infinity : -keys.indexOf(key)));
}
